"""A wall in a photo: its lattice, the design of each cell, and how sure each is to be a sound tile."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.lattice import Array, Lattice, Places
from azulejo.geometry.shape import true_shape
from azulejo.walls import designs, soundness
from azulejo.walls.comb import STRAY, cell_edges, crossings, enclosure
from azulejo.walls.designs import Field, Match
from azulejo.walls.joints import Joints

# In the picture's pixels: the least side at which a design can be told, and the side at which focus is judged.
LEAST_SIDE, _CROP = 14, 64
_MOST_CELLS = 1500
# A cell with any fault is at most this sure.
_FAULTY = 0.4
# A cell in focus has this share of the sharpness of its design's sharpest.
_IN_FOCUS = 0.7
# The paintedness from which a cell has a design; and how clear a joint through it may be, over those around it.
_ORNAMENTED, _CROSSED = 0.3, 0.6
# Shares of an edge that show a joint: on one cell, and on most cells of a design.
_FAINT_JOINT, _CLEAR_JOINTS = 0.14, 0.34
_LONGEST_REPEAT, _OBLONG = 6, 1.4


@dataclass(frozen=True)
class Cell:
    place: tuple[int, int]
    # On its own joints, which stray a little from the lattice's lines.
    outline: quads.Quad
    match: Match
    # Whether it is ornamented and has copies on this wall; and whether it also has no patch that they lack.
    is_pattern: bool
    is_sound: bool
    confidence: float
    # Among the sound copies of a design, the greatest is the best picture of it.
    merit: float


@dataclass(frozen=True)
class Wall:
    lattice: Lattice
    cells: list[Cell]
    # After how many columns and rows the pattern comes again, if it does.
    repeat: tuple[int, int] | None
    # A cell's width over its height in reality.
    cell_ratio: float


def wall_on(picture: Picture, lattice: Lattice, joints: Joints | None) -> Wall:
    """With no `joints`, the lattice is taken on trust."""
    places = lattice.places((picture.shape[1], picture.shape[0]), LEAST_SIDE)
    if not len(places):
        return Wall(lattice, [], None, 1)
    places, shares, outlines = _on_their_joints(lattice, joints, places, picture.shape[1::-1])
    crops = [warp.rectify(picture, outline, (_CROP, _CROP)) for outline in outlines]
    labs = np.array([designs.lab_of(crop) for crop in crops])
    strokes = np.array([designs.strokes_of(lab) for lab in labs])
    painted, focus = (
        np.array([soundness.paintedness(own) for own in strokes]),
        np.array([warp.sharpness(crop) for crop in crops]),
    )
    matches = designs.sorted_into_designs(strokes, painted > _ORNAMENTED)
    numbers = np.array([match.design for match in matches])
    copies, jointed = np.bincount(numbers)[numbers], enclosure(shares)
    crossed = crossings(lattice, joints, places) if joints else np.zeros(len(places))
    departs, blurred = np.zeros((2, len(places)), bool)
    for own in (np.flatnonzero(numbers == number) for number in np.unique(numbers[copies > 1])):
        colours, lines = (
            np.array([designs.as_design(cells[at], matches[at]) for at in own]) for cells in (labs, strokes)
        )
        departs[own] = soundness.departs(colours, lines)
        blurred[own] = focus[own] < _IN_FOCUS * np.quantile(focus[own], 0.9)
        jointed[own], crossed[own] = np.quantile(jointed[own], 0.75), np.median(crossed[own])
    # A scene's two halves may mirror each other, so a pair counts only among a pattern.
    is_patterned = copies.max() >= 0.5 * len(places)
    # A piece of a painted scene, or of the plaster beside the wall, is like neither another cell nor itself turned.
    likeness = [
        max(match.likeness * (count > 2 or is_patterned), designs.own_symmetry(own) - 0.1)
        for match, own, count in zip(matches, strokes, copies, strict=True)
    ]
    confidences = ((np.array(likeness) - 0.4) / 0.45).clip(_FAULTY * is_patterned, 1) * painted
    # One faint joint around a cell is forgiven.
    confidences *= np.minimum(np.sort(shares, axis=1)[:, 1] / _FAINT_JOINT, jointed / _CLEAR_JOINTS).clip(0, 1)
    stray = _is_stray(copies, jointed, painted > _ORNAMENTED, 0.1 if joints else 0.3)
    # Joints that run through a design show that it is several tiles, or parts of them.
    confidences[crossed > _CROSSED * jointed] *= _FAULTY
    confidences = np.minimum(confidences, np.where(departs | blurred | stray, _FAULTY, 1))
    is_pattern = (copies > 1) & ~stray
    merits = confidences * focus * np.array([quads.sides(outline).min() for outline in outlines])
    facts = (column.tolist() for column in (is_pattern, is_pattern & ~departs, confidences, merits))
    cells = list(map(Cell, map(tuple, places.tolist()), outlines, matches, *facts))
    return Wall(lattice, cells, _repeat(places[is_pattern], strokes[is_pattern]), _cell_ratio(lattice, picture))


def _on_their_joints(
    lattice: Lattice, joints: Joints | None, places: Places, photo: tuple[int, ...]
) -> tuple[Places, Array, Array]:
    """The best enclosed of these cells, with the share of each edge that is a joint, and their outlines."""
    shares, offsets = np.ones((len(places), 4)), np.zeros((len(places), 4))
    if joints:
        shares, offsets = cell_edges(lattice, joints, places, 1.4 * STRAY)
        # A joint that lies on the photo's edge cannot be seen.
        middles = lattice.to_photo(places[:, None] + [[0.03, 0.5], [0.5, 0.03], [0.97, 0.5], [0.5, 0.97]])
        inset = np.linalg.norm(middles[:, 0] - middles[:, 2], axis=1)[:, None, None] * 0.06
        unseen = ((middles < inset) | (middles > photo - inset)).any(axis=2)
        shares = np.where(unseen, (shares * ~unseen).max(axis=1, keepdims=True), shares)
    kept = np.sort(np.lexsort((np.abs(places).max(axis=1), -enclosure(shares)))[:_MOST_CELLS])
    corners = places[:, None] + quads.rectangle(1, 1) + offsets[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    return places[kept], shares[kept], lattice.to_photo(corners[kept])


def _is_stray(
    copies: NDArray[np.intp], jointed: Array, ornamented: NDArray[np.bool_], rare: float
) -> NDArray[np.bool_]:
    """Beside a wall's main design, a rare or loosely jointed one is mostly a frieze, a window or another surface."""
    main = np.argmax(copies * jointed * ornamented)
    return np.asarray((copies < rare * copies[main]) | (jointed < 0.55 * jointed[main]))


def _cell_ratio(lattice: Lattice, picture: Picture) -> float:
    """A lattice's perspective is exact, but the lens is a guess. So it is taken for square unless it is far from it."""
    ratio = true_shape(lattice.outline((0, 0)), (picture.shape[1], picture.shape[0]))[0]
    return 1.0 if 1 / _OBLONG < ratio < _OBLONG else ratio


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
