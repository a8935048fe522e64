"""The cells of a wall, as the finder's results."""

import numpy as np
from numpy.typing import NDArray

from azulejo.collection.finding.found import CONFIDENT, Found
from azulejo.geometry import quads
from azulejo.walls.wall import Wall

_WORTH_A_ROW = 0.15


def cells_of(wall: Wall, scale: NDArray[np.float64]) -> list[Found]:
    """The best first. The wall was found in a picture that is `scale` times smaller than its photo."""
    found = []
    for cell in sorted(wall.cells, key=lambda cell: (cell.confidence < CONFIDENT, -cell.merit)):
        quad = quads.ordered(cell.outline * scale)
        if cell.confidence > _WORTH_A_ROW and not quads.flaw(quad):
            repeat = wall.repeat if cell.is_pattern else None
            found.append(
                Found(quad, cell.confidence, "wall", cell.match.design, "pattern", wall.cell_ratio == 1, repeat)
            )
    return found
