"""From rows, with or without corners, to tiles that are ready to be reviewed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from azulejo.collection.align import Photo
from azulejo.collection.check import must_be_square
from azulejo.collection.finding.finder import CONFIDENT, find_in
from azulejo.collection.proposals import Tile
from azulejo.collection.row import WHOLE, Row
from azulejo.collection.sheet import default_id
from azulejo.geometry import quads, tolerant

# Symmetry and copies are judged at this size.
_SIDE = 128


def outlined(row: Row, photo: Photo) -> Iterator[Row]:
    """The row itself if it has corners, and else a row for each tile found in its photo."""
    if row.corners is not None:
        yield row
        return
    found = find_in(photo)
    first_of: dict[int, str] = {}
    for one in found:
        corners = one.quad.round(1).tolist()
        name = default_id(row.id, corners) if len(found) > 1 else row.id
        design = (
            row.design
            if row.design != row.id
            else first_of.setdefault(one.design, name)
            if one.kind == "wall"
            else name
        )
        role = (
            "review"
            if one.confidence < CONFIDENT
            else "test"
            if row.role == "reference" and one is not found[0]
            else row.role
        )
        found_as = "not found" if one.kind == "whole" and role == "review" else one.kind
        extra = row.extra | {"confidence": f"{one.confidence:.2f}", "found": found_as}
        yield replace(row, id=name, corners=corners, design=design, role=role, extra=extra)


def corners_of(row: Row, photo: Photo) -> quads.Quad:
    return quads.rectangle(*photo.size) if row.corners in (WHOLE, None) else np.array(row.corners)


def cut(row: Row, photo: Photo, side: int = _SIDE) -> Tile:
    quad = corners_of(row, photo)
    picture = photo.cut(quad, photo.tile_size(quad, side, must_be_square(row)))
    return Tile(row, picture, tolerant.move_scores(picture), float(quads.sides(quad).min()))
