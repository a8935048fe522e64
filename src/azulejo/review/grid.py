"""A wall's rows as one grid, which the page moves by its four corners."""

from typing import Any

import numpy as np
from pydantic import Field

from azulejo.geometry import quads
from azulejo.geometry.lattice import Lattice
from azulejo.strict import Strict


class Cells(Strict):
    outlines: list[list[tuple[float, float]]] = Field(min_length=1)
    photo: tuple[int, int]


def frame_of(cells: Cells) -> dict[str, Any]:
    """The `corners` of a block of their lattice that lies within the photo, and its columns and rows as `count`."""
    outlines = [quads.ordered(outline) for outline in cells.outlines]
    lattice, size = Lattice.through(outlines), np.array(cells.photo)
    nodes = np.rint(lattice.to_wall(outlines)).reshape(-1, 2)
    ends = np.array([nodes.min(axis=0), nodes.max(axis=0)])
    while True:
        count = ends[1] - ends[0]
        corners = lattice.to_photo(quads.rectangle(*count) + ends[0])
        beyond = np.maximum(-corners, corners - size).max(axis=1)
        if beyond.max() <= 0.01 * size.max() or count.max() <= 1:
            return {"corners": corners.tolist(), "count": count.tolist()}
        axis = count.argmax()
        far = int(quads.rectangle(1, 1)[beyond.argmax(), axis])
        ends[far, axis] += -1 if far else 1
