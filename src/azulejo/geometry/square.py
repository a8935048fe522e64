"""The eight symmetries of the square and the ten groups that they form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each move as (transpose, then swap top and bottom, then swap left and right).
MOVES: dict[str, tuple[bool, bool, bool]] = {
    "identity": (False, False, False),
    "rot90": (True, True, False),
    "rot180": (False, True, True),
    "rot270": (True, False, True),
    "flip_h": (False, False, True),
    "flip_v": (False, True, False),
    "diag": (True, False, False),
    "antidiag": (True, True, True),
}

GROUPS: dict[str, tuple[str, ...]] = {
    "none": ("identity",),
    "flip_h": ("identity", "flip_h"),
    "flip_v": ("identity", "flip_v"),
    "diag": ("identity", "diag"),
    "antidiag": ("identity", "antidiag"),
    "c2": ("identity", "rot180"),
    "d2": ("identity", "rot180", "flip_h", "flip_v"),
    "d2_diag": ("identity", "rot180", "diag", "antidiag"),
    "c4": ("identity", "rot90", "rot180", "rot270"),
    "d4": tuple(MOVES),
}

CLASSES = ("central", "diagonal", "none")


def move(image: NDArray[Any], name: str) -> NDArray[Any]:
    """An image (rows first) after a move. `rot90` turns counter-clockwise."""
    transpose, flip_rows, flip_columns = MOVES[name]
    moved = image.swapaxes(0, 1) if transpose else image
    return np.ascontiguousarray(moved[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1])


def undoing(name: str) -> str:
    """The move that takes this one back."""
    return {"rot90": "rot270", "rot270": "rot90"}.get(name, name)


def matrix(name: str) -> NDArray[np.float64]:
    """The move as a 2x2 matrix on (x, y) about the centre, with y pointing down."""
    transpose, flip_rows, flip_columns = MOVES[name]
    flips = np.diag([-1.0 if flip_columns else 1.0, -1.0 if flip_rows else 1.0])
    return flips @ (np.eye(2)[::-1] if transpose else np.eye(2))


def needs_square(name: str) -> bool:
    """Whether a move swaps width and height."""
    return MOVES[name][0]


def class_of(group: str) -> str:
    """The study's class of an exact group."""
    if "rot180" in GROUPS[group]:
        return "central"
    return "diagonal" if group in ("diag", "antidiag") else "none"


def symmetry_word(group: str) -> str:
    """As a prompt has it before "symmetry": central, diagonal or no."""
    return class_of(group).replace("none", "no")


def groups_for(label: str) -> list[str]:
    """The exact groups that a sheet's label allows: all of them for an empty label."""
    if label in GROUPS:
        return [label]
    return [group for group in GROUPS if label in ("", class_of(group))]
