"""Measure the pixels of a set of images, or of the real tiles. This takes no GPU and no torch."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from azulejo.files import digest
from azulejo.files.masks import Mask, read_mask
from azulejo.files.photos import photo_size
from azulejo.files.png import read_png
from azulejo.geometry import warp
from azulejo.geometry.laying import default_laying
from azulejo.steps.contract import Done, Step, Workspace, new_pictures_only
from azulejo.steps.pictures import Row, listed_pictures, write_table
from azulejo.steps.tile import AlignedTile, read_tiles
from azulejo.strict import Strict


class OwnCode(Strict):
    """A measure of the user's."""

    function: str
    # A digest of its file, and of those that it imports.
    code: str


class Measuring(Strict):
    # Of each reference or tile; empty where its symmetry decides.
    layings: dict[str, str]
    # The hashes of the references' masks.
    masks: dict[str, str]
    # The folders of the sets that join with a few seeds.
    joined: list[str]
    own: dict[str, OwnCode]


def run(
    settings: Measuring,
    work: Workspace,
    images: list[Path],
    tiles: list[Path],
    masks: dict[str, Path],
    own: dict[str, Path],
    table: Path,
) -> Done:
    from azulejo.metrics.own import OwnFunction
    from azulejo.metrics.requests import Request, measure_all

    aligned, code = read_tiles(tiles), [work.code, settings.model_dump()["own"]]
    labels, requests, stamps = listed_pictures(images, aligned), [], []
    for label in labels:
        name = label.get("reference") or label["id"]
        tile, task = aligned[name], label.get("task", "")
        label |= {"group": tile.group, "laying": settings.layings[name] or default_laying(tile.group, tile.square)}
        label |= {"joined": label["image"].rpartition("/")[0] in settings.joined}
        requests.append(Request(label["image"], label["group"], label["laying"], task, tile.image))
        against = [tile.picture, settings.masks.get(name)]
        stamps.append(digest.of_data([label["picture"], label["group"], label["laying"], task, against, *code]))

    def work_out(places: list[int]) -> list[Row]:
        intact = {aligned[name].image: _intact(mask, aligned[name]) for name, mask in masks.items()}
        functions = [OwnFunction.load(name, own[name], measure.function) for name, measure in settings.own.items()]
        with work.effort.timing(len(places)):
            wanted = [requests[place] for place in places]
            return measure_all(wanted, lambda image: read_png(work.results / image), intact, functions)

    write_table(table, work.store, labels, stamps, work_out)
    return Done([table])


OF_IMAGES = Step(
    "measures", run, Measuring, seconds_per_unit=0.02, when_outdated="are removed", foresee=new_pictures_only
)
OF_TILES = replace(OF_IMAGES, name="tile_measures")


def _intact(mask: Path, tile: AlignedTile) -> Mask:
    lost = read_mask(mask, photo_size(mask)[::-1]).astype(np.uint8) * 255
    return np.asarray(warp.rectify(lost, np.array(tile.corners), tile.size) == 0)
