"""How copies of a tile are laid on a wall."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.square import GROUPS, class_of, matrix, move

LAYINGS = ("repeat", "rotate", "mirror", "none")
# The moves of a 2x2 block, row by row. Every wall repeats such a block.
Module = tuple[tuple[str, str], tuple[str, str]]


def default_laying(group: str, square: bool) -> str:
    if not square:
        return "none"
    return "rotate" if class_of(group) == "diagonal" else "repeat"


def module(laying: str, group: str) -> Module:
    """Quarter turns go around a corner on the tile's mirror axis, and else around the bottom right."""
    if laying == "rotate":
        right, below = ("rot90", "rot270") if group == "antidiag" else ("rot270", "rot90")
    else:
        right, below = ("flip_h", "flip_v") if laying == "mirror" else ("identity", "identity")
    return ("identity", right), (below, "identity" if right == "identity" else "rot180")


def wall(tile: NDArray[Any], block: Module, across: int = 2) -> NDArray[Any]:
    rows = [[move(tile, block[row % 2][column % 2]) for column in range(across)] for row in range(across)]
    return np.concatenate([np.concatenate(row, axis=1) for row in rows])


def surround(tile: NDArray[Any], block: Module, margin: int) -> NDArray[Any]:
    """The tile with `margin` pixels of its true neighbours on every side."""
    height, width = tile.shape[:2]
    rows, columns = np.arange(-margin, height + margin), np.arange(-margin, width + margin)
    return wall(tile, block)[np.ix_(rows % (2 * height), columns % (2 * width))]


def closed_by_symmetry(block: Module, group: str) -> bool:
    """Whether every neighbour is the tile's mirror image, so that no seam can show."""
    own = [matrix(name) for name in GROUPS[group]]
    meetings = (("flip_h", block[0][1]), ("flip_v", block[1][0]))
    return all(any((matrix(mirror) @ matrix(laid) == turn).all() for turn in own) for mirror, laid in meetings)


def wedge_sources(height: int, width: int, group: str) -> NDArray[np.intp]:
    """For each pixel, the flat index of the one pixel that stands for its whole orbit."""
    rows, columns = np.indices((height, width))
    # Ranking by angle makes the chosen pixels one sector, bounded by mirror axes where there are any.
    start = {"flip_h": 2, "diag": 1, "antidiag": 3, "d2_diag": 1}.get(group, 0) * np.pi / 4
    angles = (np.arctan2(rows - (height - 1) / 2, columns - (width - 1) / 2) - start + 1e-9) % (2 * np.pi)
    orbit = np.stack([move(rows * width + columns, name) for name in GROUPS[group]])
    return np.take_along_axis(orbit, angles.ravel()[orbit].argmin(axis=0)[None], axis=0)[0]


def copy_wedge(picture: NDArray[Any], group: str) -> NDArray[Any]:
    """An exactly symmetric picture, made of copies of one sector."""
    height, width = picture.shape[:2]
    return picture.reshape(height * width, -1)[wedge_sources(height, width, group)].reshape(picture.shape)
