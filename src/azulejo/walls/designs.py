"""Sorting a wall's cells into designs, however each was turned when it was laid."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry.square import MOVES, move

Field = NDArray[np.float32]
# Cells are compared at this side, without a rim that holds the joints, and with shifts of up to so many pixels.
SIDE, RIM, _SHIFT = 32, 3, 2
_SHIFTS = list(product(range(-_SHIFT, _SHIFT + 1), repeat=2))
# The correlation with a design's mean from which a cell shows that design.
SAME_DESIGN = 0.6
_INSIDE = np.s_[RIM : SIDE - RIM, RIM : SIDE - RIM]


@dataclass(frozen=True)
class Match:
    """How a cell shows its design."""

    design: int
    # The move and then the shift that lay the design on the cell.
    move: str
    shift: tuple[int, int]
    likeness: float


def lab_of(crop: Picture) -> Field:
    small = cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)


def strokes_of(lab: Field) -> Field:
    """A cell's ornament without its joints and its lighting."""
    inner = np.pad(lab[_INSIDE], ((RIM, RIM), (RIM, RIM), (0, 0)), "edge")
    return np.asarray(cv2.GaussianBlur(inner, (0, 0), 0.8) - cv2.GaussianBlur(inner, (0, 0), 4.5), np.float32)


def sorted_into_designs(strokes: Field) -> list[Match]:
    """A match for each cell. Designs are numbered from the commonest, and a cell like no other has one to itself.

    Each design starts from the cell that most others resemble, and is then the mean of its cells, which has none of
    one painter's slips. So it also takes in cells that are too rough to match each other.
    """
    own_units = units(strokes)
    pairs = np.max([units(np.array([move(own, name) for own in strokes])) @ own_units.T for name in MOVES], axis=0)
    closeness = (pairs - SAME_DESIGN + 0.1).clip(0) * (1 - np.eye(len(pairs), dtype=np.float32))
    free, groups = np.ones(len(strokes), bool), []
    while free.any():
        popularity = (closeness @ free) * free - ~free
        first = int(popularity.argmax())
        members = {first: Match(0, "identity", (0, 0), 0.0)}
        for _ in range(3 * (popularity[first] > 0)):
            mean = np.mean([as_design(strokes[at], match) for at, match in members.items()], axis=0)
            members = _matches(mean, own_units, np.flatnonzero(free)) or members
        free[list(members)] = False
        groups.append(members)
    groups.sort(key=len, reverse=True)
    numbered = {
        at: Match(design, match.move, match.shift, match.likeness)
        for design, members in enumerate(groups)
        for at, match in members.items()
    }
    return [numbered[at] for at in range(len(strokes))]


def as_design(cell: Field, match: Match) -> Field:
    """A cell at `SIDE`, turned and shifted back to how its design lies."""
    return move(_shifted(cell, (-match.shift[0], -match.shift[1])), undoing(match.move))


def undoing(name: str) -> str:
    return {"rot90": "rot270", "rot270": "rot90"}.get(name, name)


def own_symmetry(strokes: Field) -> float:
    """The best correlation of a cell with itself moved, leaving out bands that run right across it, as in a sky."""
    inner = strokes[_INSIDE]
    plain = inner - inner.mean(axis=0) - inner.mean(axis=1, keepdims=True) + inner.mean(axis=(0, 1))
    return max(float((plain * move(plain, name)).sum() / (np.square(plain).sum() + 1e-3)) for name in list(MOVES)[1:])


def _matches(mean: Field, cells: Field, candidates: NDArray[np.intp]) -> dict[int, Match]:
    ways = list(product(MOVES, _SHIFTS))
    scores = cells[candidates] @ units(np.array([_shifted(move(mean, name), shift) for name, shift in ways])).T
    return {
        int(at): Match(0, *ways[own.argmax()], float(own.max()))
        for at, own in zip(candidates, scores, strict=True)
        if own.max() > SAME_DESIGN
    }


def _shifted(cell: Field, shift: tuple[int, int]) -> Field:
    rows, columns = ((np.arange(SIDE) - step).clip(0, SIDE - 1) for step in shift)
    return cell[rows][:, columns]


def units(strokes: Field) -> Field:
    flat = strokes[:, *_INSIDE].reshape(len(strokes), -1)
    # The floor keeps the grain of plaster from counting as ornament.
    return np.asarray(flat / np.sqrt(np.square(flat).sum(axis=1, keepdims=True) + 0.1 * flat.shape[1]), np.float32)
