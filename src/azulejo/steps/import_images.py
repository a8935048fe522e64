"""Bring images from elsewhere to the size at which the study's own are scored."""

from functools import partial
from pathlib import Path
from typing import Any

from azulejo.files.paths import slug
from azulejo.files.photos import read_photo
from azulejo.files.png import Picture
from azulejo.metrics.outside import at_common_size
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.derived import derived_image
from azulejo.steps.tile import read_tiles
from azulejo.strict import Strict


class Importing(Strict):
    folder: str
    task: str
    method: str
    reference: str
    strength: float | None
    size: int
    # The hash of each file, by its name.
    images: dict[str, str]


def run(settings: Importing, work: Workspace, tiles: list[Path], originals: dict[str, Path]) -> Done:
    size = read_tiles(tiles)[settings.reference].size if settings.task == "img2img" else settings.size
    labels: dict[str, Any] = settings.model_dump(include={"task", "method", "reference", "strength"})
    labels |= {"prompt": "", "template": "", "seed": None, "lora": "", "run": 0}

    def resized(path: Path) -> Picture:
        return at_common_size(read_photo(path), size, str(path))

    images = []
    for name, path in sorted(originals.items()):
        image, origin = f"{settings.folder}/{slug(name)}.png", [settings.images[name], size]
        images.append(derived_image(work, image, labels | {"source": name}, origin, partial(resized, path)))
        del images[-1]["source"]
    return Done([work.results / image["image"] for image in images], {"images": images})


STEP = Step("import_images", run, Importing, memory_mb=2000, seconds_per_unit=0.1, when_outdated="are removed")
