"""Images that show what a measure gives for no real work: a copy, a round trip, a mirrored picture."""

from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.png import Picture, intact_settings, read_png, write_png
from azulejo.geometry.laying import copy_wedge
from azulejo.steps.contract import Done, Models
from azulejo.steps.settings.drawing import Controls, mirrored_image, repeated_images
from azulejo.steps.tile import read_tiles


def run(settings: Controls, tiles: list[Path], images: list[Path], models: dict[str, Path], results: Path) -> Done:
    ((name, tile),) = read_tiles(tiles).items()
    reference = read_png(results / tile.image)
    sources = [image for manifest in images for image in read_manifest(manifest).data["images"]]
    made: list[dict[str, Any]] = []

    def keep(image: str, picture: Picture, labels: dict[str, Any]) -> None:
        record = labels | {"picture": digest.of_picture(picture), "lora": "", "run": 0}
        if intact_settings(results / image) != record:
            write_png(results / image, picture, record)
        made.append(record | {"image": image})

    for source in sources if "mirrored" in settings.kinds and tile.group != "none" else ():
        image = mirrored_image(source["image"])
        labels = {key: value for key, value in source.items() if key != "image"}
        keep(image, copy_wedge(read_png(results / source["image"]), tile.group), labels | {"method": "mirrored"})
    if any(source["task"] == "img2img" for source in sources):
        for kind in (kind for kind in settings.kinds if kind != "mirrored"):
            picture = reference if kind == "copy" else _round_trip(Models(settings.models, models), reference)
            labels = {"task": "img2img", "method": kind, "reference": name}
            labels |= {"strength": None, "prompt": "", "template": "", "seed": None}
            for image in repeated_images(kind, name):
                keep(image, picture, labels)
    return Done([results / image["image"] for image in made], {"images": made})


def _round_trip(models: Models, picture: Picture) -> Picture:
    """On the CPU: one image is not worth a place in the GPU queue."""
    from azulejo.diffusion.models import load_backbone

    return load_backbone(*models.backbone_paths()).round_trip(picture)
