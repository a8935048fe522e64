"""Rectify tiles and settle their groups. A tile whose PNG already fits its row is kept."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from azulejo.collection.align import Photo
from azulejo.collection.finding.finder import find_in
from azulejo.collection.finding.found import CONFIDENT
from azulejo.collection.finding.sight import Sight
from azulejo.collection.row import WHOLE
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import intact_settings, write_png
from azulejo.geometry import quads, tolerant
from azulejo.steps.contract import Done, Effort, Models
from azulejo.steps.settings.sources import Alignment, Outline
from azulejo.steps.tile import Tile


def run(settings: Alignment, photos: dict[str, Path], models: dict[str, Path], results: Path, code: str) -> Done:
    tiles, effort = {}, Effort()
    sight = cache(lambda: Sight(Models(settings.models or {}, models).paths["finder"]))
    opened: dict[str, Photo] = {}
    for name, outline in sorted(settings.tiles.items(), key=lambda entry: entry[1].photo):
        image = f"{settings.folder}/{name}.png"
        finder = [] if outline.corners else [settings.finder_version]
        stamp = digest.of_data([outline.model_dump() | {"symmetry": None}, settings.size, code, *finder])
        found = intact_settings(results / image)
        if found.get("stamp") != stamp:
            with effort.timing(1):
                if outline.photo not in opened:
                    if digest.of_file(photos[name]) != outline.photo:
                        raise InputError(f"{photos[name]} changed after the run was planned; start snakemake again")
                    opened = {outline.photo: Photo(photos[name])}
                found = _align(opened[outline.photo], outline, settings.size, results / image, stamp, sight)
            print(f"Aligned {name}")
        set_aside = found["confidence"] < CONFIDENT
        if set_aside and settings.required:
            raise InputError(
                f"no tile was found with confidence in the photo of '{name}'; give its corners, for instance with"
                " `azulejo align`"
            )
        tiles[name] = Tile(
            image=image,
            set_aside=set_aside,
            group=tolerant.settle(found["scores"], outline.symmetry),
            contradiction=tolerant.contradiction(found["scores"], outline.symmetry),
            **{key: found[key] for key in ("size", "corners", "confidence", "picture")},
        )
    data = {"tiles": {name: vars(tile) for name, tile in tiles.items()}}
    return Done([results / tile.image for tile in tiles.values()], data, effort)


def _align(
    photo: Photo, outline: Outline, side: int, path: Path, stamp: str, sight: Callable[[], Sight]
) -> dict[str, Any]:
    quad, confidence = quads.rectangle(*photo.size), 1.0
    if outline.corners is None:
        best = find_in(photo, sight())[:1]
        quad, confidence = (best[0].quad, best[0].confidence) if best else (quad, 0.0)
    elif outline.corners != WHOLE:
        quad = np.array(outline.corners)
    size = photo.tile_size(quad, side, outline.square)
    picture = photo.cut(quad, size)
    found = {"stamp": stamp, "size": size, "corners": quad.round(2).tolist(), "confidence": round(confidence, 3)}
    found |= {"scores": tolerant.move_scores(picture), "picture": digest.of_picture(picture)}
    write_png(path, picture, found)
    return found
