"""Images that show what a measure gives for no real work: a copy, a round trip, a mirrored picture."""

from functools import cache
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
    aligned, drawn = read_tiles(tiles), [one for manifest in images for one in read_manifest(manifest).data["images"]]
    backbone = cache(lambda: _load(Models(settings.models, models)))
    made: list[dict[str, Any]] = []

    def keep(image: str, picture: Picture, labels: dict[str, Any]) -> None:
        record = labels | {"picture": digest.of_picture(picture), "lora": "", "run": 0}
        if intact_settings(results / image) != record:
            write_png(results / image, picture, record)
        made.append(record | {"image": image})

    for name, folders in settings.folders.items():
        tile, sources = aligned[name], [one for one in drawn if one["image"].rpartition("/")[0] in folders]
        for source in sources if "mirrored" in settings.kinds and tile.group != "none" else ():
            labels = {key: value for key, value in source.items() if key != "image"} | {"method": "mirrored"}
            keep(mirrored_image(source["image"]), copy_wedge(read_png(results / source["image"]), tile.group), labels)
        if any(source["task"] == "img2img" for source in sources):
            reference = read_png(results / tile.image)
            for kind in (kind for kind in settings.kinds if kind != "mirrored"):
                picture = reference if kind == "copy" else backbone().round_trip(reference)
                labels = {"task": "img2img", "method": kind, "reference": name}
                labels |= {"strength": None, "prompt": "", "template": "", "seed": None}
                for image in repeated_images(kind, name):
                    keep(image, picture, labels)
    return Done([results / image["image"] for image in made], {"images": made})


def _load(models: Models) -> Any:
    """On the CPU: a few round trips are not worth a place in the GPU queue."""
    from azulejo.diffusion.models import load_backbone

    return load_backbone(*models.backbone_paths())
