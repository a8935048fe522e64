"""Measure the pixels of a set of images, or of the real tiles. This takes no GPU and no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from azulejo.files import digest
from azulejo.files.png import Picture, read_png
from azulejo.geometry.laying import default_laying
from azulejo.metrics.measure import measure
from azulejo.metrics.sample import Measured
from azulejo.steps.contract import Done, Effort
from azulejo.steps.pictures import Row, listed_pictures, update_table
from azulejo.steps.settings.scoring import Measuring
from azulejo.steps.tile import read_tiles


@dataclass(frozen=True)
class Request:
    """How to measure a picture: by a group and a laying and, in img2img, against its reference."""

    image: str
    group: str = "none"
    laying: str = "none"
    task: str = ""
    reference: str = ""


def run(settings: Measuring, images: list[Path], tiles: list[Path], table: Path, results: Path, code: str) -> Done:
    aligned, effort = read_tiles(tiles), Effort()
    labels, requests, stamps = listed_pictures(images, aligned), [], []
    for label in labels:
        name = label.get("reference") or label["id"]
        tile, task = aligned[name], label.get("task", "")
        label |= {"group": tile.group, "laying": settings.layings[name] or default_laying(tile.group, tile.square)}
        requests.append(Request(label["image"], label["group"], label["laying"], task, tile.image))
        stamps.append(digest.of_data([label["picture"], label["group"], label["laying"], task, tile.picture, code]))

    def work_out(places: list[int]) -> list[Row]:
        with effort.timing(len(places)):
            return measure_all([requests[at] for at in places], lambda image: read_png(results / image))

    return Done([table], {}, effort, [update_table(table, results, labels, stamps, work_out).folder])


def measure_all(requests: Sequence[Request], read: Callable[[str], Picture]) -> list[Row]:
    reference = cache(lambda name: Measured(read(name)))
    return [
        measure(
            Measured(read(one.image)),
            one.group,
            one.laying,
            reference(one.reference) if one.task == "img2img" else None,
            any_axis=one.task == "text2img",
        )
        for one in requests
    ]
