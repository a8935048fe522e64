"""A wall in a photo: its lattice, the design of each cell, and how sure each is to be a sound tile."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.lattice import Array, Lattice, Places
from azulejo.walls import designs
from azulejo.walls.comb import Joints, cell_edges, enclosure
from azulejo.walls.designs import RIM, Field, Match

# In the picture's pixels: the least side at which a design can be told, and the side at which focus is judged.
LEAST_SIDE, _CROP = 14, 64
_MOST_CELLS = 1500
# A cell with any fault is at most this sure.
_FAULTY = 0.4
# Of a design's sharpest cells; and of how far its cells usually depart from it.
_IN_FOCUS, _USUAL_DEPARTURE = 0.7, 1.7
_LONGEST_REPEAT = 6


@dataclass(frozen=True)
class Cell:
    place: tuple[int, int]
    # On its own joints, which stray a little from the lattice's lines.
    outline: quads.Quad
    match: Match
    # Whether it is ornamented and has copies on this wall.
    is_pattern: bool
    confidence: float
    # Among the sound copies of a design, the greatest is the best picture of it.
    merit: float


@dataclass(frozen=True)
class Wall:
    lattice: Lattice
    cells: list[Cell]
    # After how many columns and rows the pattern comes again, if it does.
    repeat: tuple[int, int] | None


def wall_on(picture: Picture, lattice: Lattice, joints: Joints | None) -> Wall:
    """With no `joints`, the lattice is taken on trust."""
    places = lattice.places((picture.shape[1], picture.shape[0]), LEAST_SIDE)
    if not len(places):
        return Wall(lattice, [], None)
    shares, offsets = cell_edges(lattice, joints, places) if joints else (np.ones((len(places), 4)), 0 * places[:, [0] * 4])
    kept = np.sort(np.lexsort((np.abs(places).max(axis=1), -enclosure(shares)))[:_MOST_CELLS])
    places, shares = places[kept], shares[kept]
    outlines = lattice.to_photo(places[:, None] + quads.rectangle(1, 1) + offsets[kept][:, [[0, 1], [2, 1], [2, 3], [0, 3]]])
    crops = [warp.rectify(picture, outline, (_CROP, _CROP)) for outline in outlines]
    labs = np.array([designs.lab_of(crop) for crop in crops])
    strokes = np.array([designs.strokes_of(lab) for lab in labs])
    matches = designs.sorted_into_designs(strokes)
    numbers = np.array([match.design for match in matches])
    has_copies, painted = np.bincount(numbers)[numbers] > 1, np.array([_painted(own) for own in strokes])
    # A piece of a painted scene, or of the plaster beside the wall, is like neither another cell nor itself turned.
    likeness = np.where(has_copies, [match.likeness for match in matches], 0)
    support = (np.maximum(likeness, [designs.own_symmetry(own) - 0.1 for own in strokes]) - 0.4) / 0.45
    confidences = support.clip(0, 1) * painted * _jointed(shares, numbers)
    focus = np.array([warp.sharpness(crop) for crop in crops])
    for own in (np.flatnonzero(numbers == number) for number in range(numbers[has_copies].max(initial=-1) + 1)):
        laid = np.array([designs.as_design(labs[at], matches[at]) for at in own])
        faulty = own[_departs(laid) | (focus[own] < _IN_FOCUS * np.quantile(focus[own], 0.9))]
        confidences[faulty] = np.minimum(confidences[faulty], _FAULTY)
    is_pattern = has_copies & (painted > 0.3)
    merits = confidences * focus * np.array([quads.sides(outline).min() for outline in outlines])
    cells = [
        Cell(tuple(places[at].tolist()), outlines[at], matches[at], is_pattern[at], confidences[at], merits[at])
        for at in range(len(places))
    ]
    return Wall(lattice, cells, _repeat(places[is_pattern], strokes[is_pattern]))


def _painted(strokes: Field) -> float:
    """1 for ornament all over the cell; less where it is plain, only banded, or half covered by something else."""
    inner = strokes[RIM:-RIM, RIM:-RIM]
    inner = inner - inner.mean(axis=0) - inner.mean(axis=1, keepdims=True) + inner.mean(axis=(0, 1))
    halves = [half.std() for turned in (inner, inner.swapaxes(0, 1)) for half in np.split(turned, 2)]
    return float(min(1, inner.std() / 1.1) ** 2 * np.clip((min(halves) / (max(halves) + 1e-3) - 0.25) / 0.3, 0, 1))


def _jointed(shares: Array, numbers: NDArray[np.intp]) -> Array:
    """1 where joints enclose a cell and the others of its design. One faint joint is forgiven."""
    own = np.sort(shares, axis=1)[:, 1]
    of_design = np.array([np.median(enclosure(shares[numbers == number])) for number in range(numbers.max() + 1)])
    return np.asarray(np.minimum((own / 0.16).clip(0, 1), (of_design[numbers] / 0.4).clip(0, 1)))


def _departs(copies: Field) -> NDArray[np.bool_]:
    """Which copies of a design have a patch that the others lack, such as a rail, glare or a hole."""
    inner = copies[:, RIM:-RIM, RIM:-RIM]
    vote = np.median(inner, axis=0)
    # Light scales all of a cell alike.
    levelled = inner * (vote[..., 0].mean() + 16) / (inner[..., 0].mean(axis=(1, 2))[:, None, None, None] + 16)
    apart = levelled - vote
    apart -= np.median(apart, axis=(1, 2), keepdims=True) * np.array([1, 0.5, 0.5], np.float32)
    worst = np.array([np.linalg.norm(cv2.GaussianBlur(own, (0, 0), 2) * (1, 2, 2), axis=2).max() for own in apart])
    return np.asarray(worst > max(_USUAL_DEPARTURE * np.median(worst), 12))


def _repeat(places: Places, strokes: Field) -> tuple[int, int] | None:
    """Along each axis, the least step at which cells agree unturned about as well as at any."""
    units = dict(zip(map(tuple, places.tolist()), designs.units(strokes), strict=True)) if len(places) else {}
    agreement = np.zeros((2, _LONGEST_REPEAT))
    for axis, step in product(range(2), range(_LONGEST_REPEAT)):
        across, down = (step + 1) * np.eye(2, dtype=int)[axis]
        pairs = [own @ units[x + across, y + down] for (x, y), own in units.items() if (x + across, y + down) in units]
        agreement[axis, step] = np.mean(pairs) if len(pairs) > 1 else 0
    best = agreement.max(axis=1, keepdims=True)
    columns, rows = (agreement > 0.8 * best).argmax(axis=1) + 1
    return (int(columns), int(rows)) if best.min() > 0.5 else None
