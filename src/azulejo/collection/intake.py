"""From rows, with or without corners, to tiles that are ready to be reviewed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from azulejo.collection.align import Photo
from azulejo.collection.check import must_be_square
from azulejo.collection.finding.found import CONFIDENT, Found
from azulejo.collection.proposals import Tile
from azulejo.collection.row import WHOLE, Row
from azulejo.collection.sheet import default_id
from azulejo.geometry import quads

# Symmetry and copies are judged at this size.
_SIDE = 128
# Of each design on a wall, so many cells are used. More would swamp a collection with one photo's light.
COPIES_USED = 4


def outlined(row: Row, found: list[Found]) -> Iterator[Row]:
    """A row for each tile that was found in the photo of a row without corners."""
    first_of: dict[int, str] = {}
    copies: Counter[int] = Counter()
    for one in found:
        corners, sure = one.quad.round(1).tolist(), one.confidence >= CONFIDENT
        name = default_id(row.id, corners) if len(found) > 1 else row.id
        design = first_of.setdefault(one.design, name) if one.kind == "wall" else name
        role = "test" if row.role == "reference" and one is not found[0] else row.role
        copies[one.design] += one.kind == "wall"
        aside = "review" if not sure else "spare" if copies[one.design] > COPIES_USED else ""
        extra = {
            "confidence": f"{one.confidence:.2f}",
            "found": one.kind if sure or one.kind != "whole" else "not found",
            "cell": "square" if one.square else "",
            "repeat": "{}x{}".format(*one.repeat) if one.repeat else "",
            # What is set aside in a held-out photo must come back as held out.
            "was": role if aside and role != "train" else "",
        }
        yield replace(
            row,
            id=name,
            corners=corners,
            design=design if row.design == row.id else row.design,
            role=aside or role,
            # A wall is restored once, so one of its cells carries the mask.
            mask=row.mask if one.kind != "wall" or one is found[0] else None,
            motif=one.motif if row.motif == "unknown" and extra["found"] != "not found" else row.motif,
            extra=row.extra | {column: cell for column, cell in extra.items() if cell},
        )


def corners_of(row: Row, photo: Photo) -> quads.Quad:
    return quads.rectangle(*photo.size) if row.corners in (WHOLE, None) else np.array(row.corners)


def cut(row: Row, photo: Photo, side: int = _SIDE) -> Tile:
    quad = corners_of(row, photo)
    picture = photo.cut(quad, photo.tile_size(quad, side, must_be_square(row)))
    return Tile(row, picture, float(quads.sides(quad).min()))
