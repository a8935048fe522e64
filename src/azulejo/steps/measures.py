"""Measure the pixels of a set of images, or of the real tiles. This takes no GPU and no torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from azulejo.files import digest
from azulejo.files.masks import Mask, read_mask
from azulejo.files.photos import photo_size
from azulejo.files.png import Picture, read_png
from azulejo.geometry import warp
from azulejo.geometry.laying import default_laying
from azulejo.metrics.measure import measure
from azulejo.metrics.own import OwnFunction
from azulejo.metrics.sample import Measured
from azulejo.steps.contract import Done, Effort
from azulejo.steps.pictures import Row, listed_pictures, update_table
from azulejo.steps.settings.scoring import Measuring
from azulejo.steps.tile import Tile, read_tiles


@dataclass(frozen=True)
class Request:
    """How to measure a picture: by a group and a laying and, in img2img, against its reference."""

    image: str
    group: str = "none"
    laying: str = "none"
    task: str = ""
    reference: str = ""


def run(
    settings: Measuring,
    images: list[Path],
    tiles: list[Path],
    masks: dict[str, Path],
    own: dict[str, Path],
    table: Path,
    results: Path,
    code: str,
) -> Done:
    aligned, effort, own_code = read_tiles(tiles), Effort(), settings.model_dump()["own"]
    labels, requests, stamps = listed_pictures(images, aligned), [], []
    for label in labels:
        name = label.get("reference") or label["id"]
        tile, task = aligned[name], label.get("task", "")
        label |= {"group": tile.group, "laying": settings.layings[name] or default_laying(tile.group, tile.square)}
        label |= {"joined": label["image"].rpartition("/")[0] in settings.joined}
        requests.append(Request(label["image"], label["group"], label["laying"], task, tile.image))
        against = [tile.picture, settings.masks.get(name)]
        stamps.append(
            digest.of_data([label["picture"], label["group"], label["laying"], task, against, code, own_code])
        )

    def work_out(places: list[int]) -> list[Row]:
        intact = {aligned[name].image: _intact(mask, aligned[name]) for name, mask in masks.items()}
        functions = [OwnFunction.load(name, own[name], one.function) for name, one in settings.own.items()]
        with effort.timing(len(places)):
            wanted = [requests[at] for at in places]
            return measure_all(wanted, lambda image: read_png(results / image), intact, functions)

    return Done([table], {}, effort, update_table(table, results, labels, stamps, work_out))


def measure_all(
    requests: Sequence[Request],
    read: Callable[[str], Picture],
    intact: Mapping[str, Mask] | None = None,
    own: Sequence[OwnFunction] = (),
) -> list[Row]:
    """`intact` is False at the losses of those references that have any."""
    reference = cache(lambda name: Measured(read(name), (intact or {}).get(name)))
    rows = []
    for one in requests:
        image, input_tile = Measured(read(one.image)), reference(one.reference) if one.task == "img2img" else None
        row = measure(image, one.group, one.laying, input_tile, any_axis=one.task == "text2img")
        given = image.picture, input_tile.picture if input_tile else None
        rows.append(row | {function.name: function.of(one.image, *given) for function in own})
    return rows


def _intact(mask: Path, tile: Tile) -> Mask:
    lost = read_mask(mask, photo_size(mask)[::-1]).astype(np.uint8) * 255
    return np.asarray(warp.rectify(lost, np.array(tile.corners), tile.size) == 0)
