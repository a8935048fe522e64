"""Images that show what a measure gives for no real work: a copy, a round trip, a mirrored picture."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from azulejo.files.manifest import read_manifest
from azulejo.files.paths import slug
from azulejo.files.png import Picture, read_png
from azulejo.geometry.laying import copy_wedge
from azulejo.steps.contract import Done, Step, Workspace, new_pictures_only
from azulejo.steps.derived import derived_image
from azulejo.steps.tile import read_tiles
from azulejo.strict import Strict


class Controls(Strict):
    kinds: tuple[str, ...]
    # By reference, the folders of the images that `mirrored` works on.
    folders: dict[str, list[str]]
    models: dict[str, str]


def run(settings: Controls, work: Workspace, tiles: list[Path], images: list[Path]) -> Done:
    aligned = read_tiles(tiles)
    drawn = [image for manifest in images for image in read_manifest(manifest).data["images"]]
    backbone, made = cache(lambda: _load_on_cpu(work.model_paths)), []

    def altered(image: str, alter: Callable[[Picture], Picture]) -> Callable[[], Picture]:
        return lambda: alter(read_png(work.results / image))

    for name, folders in settings.folders.items():
        tile, sources = aligned[name], [image for image in drawn if image["image"].rpartition("/")[0] in folders]
        if "mirrored" in settings.kinds and tile.group != "none":
            for source in sources:
                labels = {key: value for key, value in source.items() if key != "image"}
                labels |= {"method": "mirrored", "lora": "", "run": 0}
                make = altered(source["image"], partial(copy_wedge, group=tile.group))
                made.append(derived_image(work, mirrored_image(source["image"]), labels, tile.group, make))
        if any(source["task"] == "img2img" for source in sources):
            ways = {"copy": lambda picture: picture, "autoencoded": lambda picture: backbone().round_trip(picture)}
            for kind in (kind for kind in settings.kinds if kind in ways):
                labels = {"task": "img2img", "method": kind, "reference": name, "lora": "", "run": 0}
                labels |= {"strength": None, "prompt": "", "template": "", "seed": None}
                origin, make = [tile.picture, dict(work.model_identities)], altered(tile.image, ways[kind])
                units = units_of(kind, max(tile.size))
                made += [
                    derived_image(work, image, labels, origin, make, units) for image in repeated_images(kind, name)
                ]
    return Done([work.results / image["image"] for image in made], {"images": made})


STEP = Step(
    "controls",
    run,
    Controls,
    model_memory="model_memory_mb",
    seconds_per_unit=0.05,
    when_outdated="are removed",
    foresee=new_pictures_only,
)


def units_of(kind: str, side: int) -> float:
    """The work of one picture, where copying it is 1. A round trip through SD's VAE takes 47 s at 512 px on a CPU."""
    return 1000 * (side / 512) ** 2 if kind == "autoencoded" else 1


def mirrored_image(image: str) -> str:
    """Where the control `mirrored` puts its version of a method's image."""
    top, task, _, rest = image.split("/", 3)
    return f"{top}/{task}/mirrored/{rest}"


def repeated_images(kind: str, reference: str) -> list[str]:
    """Where the other controls put their one picture, three times over, as CSCI needs a set."""
    return [f"images/img2img/{kind}/{slug(reference)}/{number}.png" for number in range(3)]


def _load_on_cpu(models: Mapping[str, Path]) -> Any:
    """A few round trips are not worth a place in the GPU queue."""
    from azulejo.diffusion.models import load_by_role

    return load_by_role(models)
