"""Images that show what a measure gives for no real work: a copy, a round trip, a mirrored picture."""

from typing import Any

from azulejo.files import digest
from azulejo.files.paths import slug
from azulejo.files.png import Picture, stored_settings, write_png
from azulejo.geometry.laying import copy_wedge
from azulejo.steps.work import Done, Work

# CSCI needs a set of images.
_COPIES = 3


def run(work: Work) -> Done:
    ((name, tile),) = work.tiles.items()
    kinds, reference = work.settings["kinds"], work.picture(tile["image"])
    sources = [image for data in work.data("images") for image in data["images"]]
    images: list[dict[str, Any]] = []

    def keep(image: str, picture: Picture, labels: dict[str, Any]) -> None:
        record = labels | {"picture": digest.of_picture(picture), "lora": "", "run": 0}
        if stored_settings(work.results / image) != record:
            write_png(work.results / image, picture, record)
        images.append(record | {"image": image})

    for source in sources if "mirrored" in kinds and tile["group"] != "none" else ():
        image = source["image"].replace(f"/{source['task']}/{source['method']}/", f"/{source['task']}/mirrored/", 1)
        labels = {key: value for key, value in source.items() if key != "image"}
        keep(image, copy_wedge(work.picture(source["image"]), tile["group"]), labels | {"method": "mirrored"})
    if any(source["task"] == "img2img" for source in sources):
        for kind in (kind for kind in kinds if kind != "mirrored"):
            picture = reference if kind == "copy" else _round_trip(work, reference)
            labels = {
                "task": "img2img",
                "method": kind,
                "reference": name,
                "strength": None,
                "prompt": "",
                "template": "",
                "seed": None,
            }
            for number in range(_COPIES):
                keep(f"images/img2img/{kind}/{slug(name)}/{number}.png", picture, labels)
    return [work.results / image["image"] for image in images], {"images": images}


def _round_trip(work: Work, picture: Picture) -> Picture:
    """On the CPU: one image is not worth a place in the GPU queue."""
    from azulejo.diffusion.models import load_backbone
    from azulejo.diffusion.tensors import to_pictures, to_signed

    backbone = load_backbone(*work.backbone_paths())
    return to_pictures(backbone.decode(backbone.encode(to_signed(picture[None]))[0]))[0]
