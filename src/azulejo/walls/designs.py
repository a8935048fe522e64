"""Sorting a wall's cells into designs, however each was turned when it was laid."""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry.square import MOVES, move, undoing
from azulejo.geometry.tolerant import without_bands

Field = NDArray[np.float32]
# Cells are compared at this side, without a rim that holds the joints, and with shifts of up to so many pixels.
SIDE, RIM, _SHIFT = 32, 3, 2
_SHIFTS = [(down, across) for down in range(-_SHIFT, _SHIFT + 1) for across in range(-_SHIFT, _SHIFT + 1)]
# The correlation with the mean of a design's other cells from which a cell shows that design.
SAME_DESIGN = 0.6
_MOST_DESIGNS = 24
_INSIDE = np.s_[RIM : SIDE - RIM, RIM : SIDE - RIM]


@dataclass(frozen=True)
class Match:
    """How a cell shows its design."""

    design: int
    # The move and then the shift that lay the design on the cell.
    move: str
    shift: tuple[int, int]
    likeness: float


_ALONE = Match(0, "identity", (0, 0), 0.0)


def lab_of(crop: Picture) -> Field:
    small = cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)


def strokes_of(lab: Field) -> Field:
    """A cell's ornament without its joints and its lighting."""
    inner = np.pad(lab[_INSIDE], ((RIM, RIM), (RIM, RIM), (0, 0)), "edge")
    return np.asarray(cv2.GaussianBlur(inner, (0, 0), 0.8) - cv2.GaussianBlur(inner, (0, 0), 4.5), np.float32)


def sorted_into_designs(strokes: Field, ornamented: NDArray[np.bool_]) -> list[Match]:
    """A match for each cell. Designs are numbered from the commonest, and a cell like no other has one to itself.

    Each design starts from the cell that most others resemble, and is then the mean of its cells, which has none of
    one painter's slips. So it also takes in cells that are too rough to match each other.
    """
    cells = units(strokes)
    closeness = np.zeros((len(cells),) * 2, np.float32)
    closeness[np.ix_(ornamented, ornamented)] = _closeness(strokes[ornamented])
    free, groups = ornamented.copy(), list[dict[int, Match]]()
    for _ in range(_MOST_DESIGNS):
        if not (popularity := (closeness @ free.astype(np.float32)) * free).any():
            break
        members = {int(popularity.argmax()): _ALONE}
        for _ in range(3):
            mean = np.mean([as_design(strokes[at], match) for at, match in members.items()], axis=0)
            members = _matches(mean, cells, np.flatnonzero(free)) or members
        free[list(members)] = False
        groups += _borne_out(members, strokes)
    groups += [{int(at): _ALONE} for at in np.flatnonzero(free | ~ornamented)]
    groups.sort(key=len, reverse=True)
    numbered = {
        at: Match(design, match.move, match.shift, match.likeness)
        for design, members in enumerate(groups)
        for at, match in members.items()
    }
    return [numbered[at] for at in range(len(strokes))]


def _borne_out(members: dict[int, Match], strokes: Field) -> list[dict[int, Match]]:
    """The design, and its cells that do not belong each by itself. Any cell is like a mean that it is part of."""
    own = units(np.array([as_design(strokes[at], match) for at, match in members.items()]))
    others = own.sum(axis=0) - own
    likeness = (own * others).sum(axis=1) / (np.linalg.norm(others, axis=1) + 1e-6)
    kept = {
        at: replace(members[at], likeness=float(one))
        for at, one in zip(members, likeness, strict=True)
        if one > SAME_DESIGN - 0.05
    }
    return [group for group in (kept, *({at: _ALONE} for at in members.keys() - kept.keys())) if group]


def as_design(cell: Field, match: Match) -> Field:
    """A cell at `SIDE`, turned and shifted back to how its design lies."""
    return move(_shifted(cell, (-match.shift[0], -match.shift[1])), undoing(match.move))


def unbanded(strokes: Field) -> Field:
    return without_bands(strokes[_INSIDE])


def own_symmetry(strokes: Field) -> float:
    """A cell's best correlation with itself turned, or mirrored on a diagonal. Scenes mirror on an axis too."""
    plain = unbanded(strokes)
    return max(
        float((plain * move(plain, name)).sum() / (np.square(plain).sum() + 1e-3))
        for name in ("rot90", "rot180", "diag", "antidiag")
    )


def _closeness(strokes: Field) -> Field:
    """Above 0 for each two cells that may show one design. Half the resolution is enough for that."""
    coarse = strokes[:, *_INSIDE].reshape(len(strokes), SIDE // 2 - RIM, 2, SIDE // 2 - RIM, 2, 3).mean(axis=(2, 4))
    coarse /= np.sqrt(np.square(coarse).sum(axis=(1, 2, 3), keepdims=True)) + 1e-6
    flat, closest = coarse.reshape(len(coarse), (SIDE // 2 - RIM) ** 2 * 3), np.zeros((len(coarse),) * 2, np.float32)
    for name in MOVES:
        closest = np.maximum(closest, np.reshape([move(own, name) for own in coarse], flat.shape) @ flat.T)
    np.fill_diagonal(closest, 0)
    return (closest - SAME_DESIGN + 0.05).clip(0)


def _matches(mean: Field, cells: Field, candidates: NDArray[np.intp]) -> dict[int, Match]:
    ways = list(product(MOVES, _SHIFTS))
    padded = np.pad([move(mean, name) for name in MOVES], ((0, 0), (_SHIFT,) * 2, (_SHIFT,) * 2, (0, 0)))
    laid = [own[_SHIFT - down :, _SHIFT - across :][:SIDE, :SIDE] for own in padded for down, across in _SHIFTS]
    scores = cells[candidates] @ units(np.array(laid)).T
    return {
        int(at): Match(0, *ways[int(own.argmax())], float(own.max()))
        for at, own in zip(candidates, scores, strict=True)
        if own.max() > SAME_DESIGN
    }


def _shifted(cell: Field, shift: tuple[int, int]) -> Field:
    rows, columns = ((np.arange(SIDE) - step).clip(0, SIDE - 1) for step in shift)
    return cell[rows][:, columns]


def units(strokes: Field) -> Field:
    """Vectors whose products are correlations. Bold strokes are toned down, so that a rail does not make a design."""
    inner = strokes[:, *_INSIDE]
    boldness = np.linalg.norm(inner, axis=3, keepdims=True)
    usual = np.median(boldness[:, ::2, ::2], axis=(1, 2), keepdims=True)
    flat = (inner / (1 + boldness / (3 * usual + 2))).reshape(len(strokes), -1)
    # The floor keeps the grain of plaster from counting as ornament.
    return np.asarray(flat / np.sqrt(np.square(flat).sum(axis=1, keepdims=True) + 0.06 * flat.shape[1]), np.float32)
