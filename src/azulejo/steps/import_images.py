"""Bring images from elsewhere to the size at which the study's own are scored."""

from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.paths import slug
from azulejo.files.photos import read_photo
from azulejo.files.png import write_png
from azulejo.metrics.outside import at_common_size
from azulejo.steps.contract import Done
from azulejo.steps.settings.sources import Importing
from azulejo.steps.tile import read_tiles


def run(settings: Importing, tiles: list[Path], originals: dict[str, Path], results: Path) -> Done:
    size = read_tiles(tiles)[settings.reference].size if settings.task == "img2img" else settings.size
    labels: dict[str, Any] = settings.model_dump(include={"task", "method", "reference", "strength"})
    labels |= {"prompt": "", "template": "", "seed": None, "lora": "", "run": 0}
    images = []
    for name, path in sorted(originals.items()):
        picture, image = at_common_size(read_photo(path), size, str(path)), f"{settings.folder}/{slug(name)}.png"
        write_png(results / image, picture, labels | {"source": name})
        images.append(labels | {"image": image, "picture": digest.of_picture(picture)})
    return Done([results / image["image"] for image in images], {"images": images})
