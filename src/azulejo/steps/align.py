"""Rectify tiles and settle their groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from azulejo.collection.align import Photo
from azulejo.collection.finding.found import CONFIDENT
from azulejo.collection.row import WHOLE
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import write_png
from azulejo.files.store import FOLDER
from azulejo.geometry import quads, tolerant
from azulejo.steps.contract import Done, Outlook, Step, Workload, Workspace
from azulejo.steps.tile import AlignedTile, cut_of
from azulejo.strict import Strict, is_none

STORED_NAME = "tile.png"


class Outline(Strict):
    # The photo's hash.
    photo: str
    corners: list[list[float]] | str | None
    square: bool
    symmetry: str
    # Its width over its height, where the corners cannot be taken at their word.
    corrected_aspect: float | None = Field(default=None, exclude_if=is_none)


class Alignment(Strict):
    size: int
    folder: str
    # Whether a tile that is not found stops the run.
    required: bool
    tiles: dict[str, Outline]
    # The finder's encoder and result version, where a tile has no corners.
    models: dict[str, str] | None = Field(default=None, exclude_if=is_none)
    finder_version: int | str | None = Field(default=None, exclude_if=is_none)

    def key_of(self, outline: Outline, code: str) -> str:
        finder = [] if outline.corners else [self.finder_version]
        return "tiles/" + digest.of_data([outline.model_dump() | {"symmetry": None}, self.size, code, *finder])


def run(settings: Alignment, work: Workspace, photos: dict[str, Path]) -> Done:
    @lru_cache(1)
    def opened(path: Path, photo_hash: str) -> Photo:
        if digest.of_file(path) != photo_hash:
            raise InputError(f"{path} changed after the run was planned; start snakemake again")
        return Photo(path)

    def make(folder: Path) -> dict[str, Any]:
        with work.effort.timing(1):
            found = _align(opened(photos[name], outline.photo), outline, settings.size, folder, finder)
        print(f"Aligned {name}")
        return found

    tiles, finder = {}, cache(lambda: _load_finder(work.model_paths["finder"]))
    for name, outline in sorted(settings.tiles.items(), key=lambda named: named[1].photo):
        entry = work.store.cached(settings.key_of(outline, work.code), make)
        tile = tiles[name] = _settled(f"{settings.folder}/{name}.png", outline, entry.seal.data)
        if tile.set_aside and settings.required:
            raise InputError(
                f"no tile was found with confidence in the photo of '{name}'; give its corners, for instance with"
                " `azulejo align`"
            )
        entry.show(STORED_NAME, work.results / tile.image)
    files = [work.results / tile.image for tile in tiles.values()]
    return Done(files, {"tiles": {name: vars(tile) for name, tile in tiles.items()}})


def foresee(settings: Alignment, outlook: Outlook) -> Workload:
    known = {}
    for name, outline in settings.tiles.items():
        key = settings.key_of(outline, outlook.code)
        if entry := outlook.store.sealed(key):
            known[name] = vars(_settled(f"{FOLDER}/{key}/{STORED_NAME}", outline, entry.seal.data))
    new = len(settings.tiles) - len(known)
    return Workload(new, new_pictures=new, data={"tiles": known})


# Its memory must fit a photo at the size limit.
TILES = Step(
    "align_tiles", run, Alignment, memory_mb=2000, seconds_per_unit=0.3, when_outdated="are removed", foresee=foresee
)
REFERENCE = replace(TILES, name="align_reference")


def _settled(image: str, outline: Outline, found: dict[str, Any]) -> AlignedTile:
    return AlignedTile(
        image=image,
        cut=cut_of(outline.photo, outline.corners),
        set_aside=found["confidence"] < CONFIDENT,
        group=tolerant.settle(found["scores"], outline.symmetry),
        contradiction=tolerant.contradiction(found["scores"], outline.symmetry),
        **{key: found[key] for key in ("size", "corners", "confidence", "picture")},
    )


def _load_finder(encoder: Path) -> Callable[[Photo], list[Any]]:
    from azulejo.collection.finding.finder import Sight, find_in

    sight = Sight(encoder)
    return lambda photo: find_in(photo, sight)


def _align(photo: Photo, outline: Outline, side: int, folder: Path, finder: Callable[[], Any]) -> dict[str, Any]:
    quad, confidence, square = quads.rectangle(*photo.size), 1.0, outline.square
    if outline.corners is None:
        best = finder()(photo)[0]
        quad, confidence, square = best.quad, best.confidence, square or best.square
    elif outline.corners != WHOLE:
        quad = np.array(outline.corners)
    size = photo.tile_size(quad, side, square)
    picture = photo.cut(quad, size)
    found = {"stamp": folder.name, "size": size, "corners": quad.round(2).tolist(), "confidence": round(confidence, 3)}
    found |= {"scores": tolerant.move_scores(picture), "picture": digest.of_picture(picture)}
    write_png(folder / STORED_NAME, picture, found)
    return found
