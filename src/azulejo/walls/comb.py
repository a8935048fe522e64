"""Fitting a lattice to the marks of joints: a comb of evenly spaced lines, which is then bent onto them."""

from itertools import product

import numpy as np
from scipy import fft

from azulejo.geometry import quads
from azulejo.geometry.lattice import Array, Lattice, Places, Size
from azulejo.walls.joints import Joints
from azulejo.walls.views import View

# Tiles laid by hand are out of line by this share of their side.
STRAY = 0.025
_SHORTEST_PERIOD = 13
_HARMONICS, _PHASES = np.arange(1, 15), 64
# The windows in which a comb is sought, as their start and end in shares of the view.
_WINDOWS = [((0, 0), (1, 1)), *((start, np.add(start, 0.5)) for start in product((0, 0.25, 0.5), repeat=2))]
_TRIED, _FEW_CELLS, _STRIPS = 4, 6, 20


def fitted(joints: Joints, view: View) -> list[Lattice]:
    """Lattices along the view's axes. Each starts from the best comb in one window, where perspective matters less."""
    on_view = [quads.transform(marks.points, np.linalg.inv(view.mapping)) for marks in joints]
    combs = []
    for start, end in np.array(_WINDOWS) * view.size:
        periods = np.exp(np.arange(np.log(_SHORTEST_PERIOD), np.log((end - start).min() / 1.3), 0.002))
        if not len(periods):
            continue
        within = [((points > start) & (points < end)).all(axis=1) for points in on_view]
        (x_scores, x_phases), (y_scores, y_phases) = (
            _combs(on_view[axis][within[axis], axis], joints[axis].weights[within[axis]], periods) for axis in range(2)
        )
        # A comb can be put on any two lines.
        x_scores, y_scores = (
            own / (1 + 2 * periods / side) for own, side in zip((x_scores, y_scores), end - start, strict=True)
        )
        x, y = _nearly_square(x_scores, y_scores, view)
        cell, phase = periods[[x, y]], np.array([x_phases[x], y_phases[y]])
        origin = phase + np.rint(((start + end) / 2 - phase) / cell) * cell
        reach = float((end - start).max() / cell.max() / 2)
        score = (x_scores[x] * y_scores[y]) ** 0.5
        combs.append((score, Lattice(view.mapping).rescaled(cell, origin), reach))
    chosen = combs[:1] + sorted(combs[1:], key=lambda comb: -comb[0])[: _TRIED - 1]
    return [snapped(lattice, joints, reach) for _, lattice, reach in chosen]


def _combs(positions: Array, weights: Array, periods: Array) -> tuple[Array, Array]:
    """For each period, the score and the phase of its best comb, which is summed as a Fourier series."""
    length = fft.next_fast_len(32 * int(positions.max(initial=0) + 64), real=True)
    spectrum = fft.rfft(np.bincount((positions * 2).astype(np.intp), weights, 1), 2 * length)
    bins = np.rint(_HARMONICS / periods[:, None] * length).astype(np.intp)
    terms = spectrum[bins.clip(0, length)] * (bins < length) * np.exp(-2 * (np.pi * STRAY * _HARMONICS) ** 2)
    responses = fft.irfft(np.pad(terms, ((0, 0), (1, 0))), _PHASES)
    # Over the root of the number of teeth, so that twice as many must find over 1.4 times as much.
    return responses.max(axis=1).clip(0) * periods**0.5, responses.argmax(axis=1) / _PHASES * periods + 0.25


def _nearly_square(x_scores: Array, y_scores: Array, view: View) -> tuple[int, int]:
    """The best two periods that are about equal. A view in strong perspective is less sure of its proportions."""
    leeway = 0.07 + min(0.25, 0.3 * np.hypot(*view.mapping[2, :2] / view.mapping[2, 2]) * max(view.size))
    tops = [np.argsort(-scores)[:80] for scores in (x_scores, y_scores)]
    apart = np.subtract.outer(*tops) * 0.002 / leeway
    both = np.outer(x_scores[tops[0]], y_scores[tops[1]]) * np.exp(-(apart**4) / 4)
    x, y = np.unravel_index(both.argmax(), both.shape)
    return int(tops[0][x]), int(tops[1][y])


def in_phase(lattice: Lattice, joints: Joints) -> Lattice:
    """Shifted along the wall onto the most marks."""
    steps, phases = 100, []
    for axis, marks in enumerate(joints):
        within_cell = lattice.to_wall(marks.points)[:, axis] % 1 * steps
        phases.append(_combs(within_cell, marks.weights, np.array([steps]))[1][0] / steps)
    return lattice.rescaled(1, phases)


def snapped(lattice: Lattice, joints: Joints, reach: float = np.inf) -> Lattice:
    """Bent onto the nearest marks: first within `reach` cells of its origin, and then ever further out."""
    for growth, slack in ((1, 3), (1, 2), (1.4, 2), (2, 2), (3, 2), (5, 1.5), (9, 1), (9, 1)):
        equations, misses = [], []
        for axis, marks in enumerate(joints):
            places = lattice.to_wall(marks.points)
            miss = np.rint(places[:, axis]) - places[:, axis]
            weights = np.sqrt(marks.weights) * np.exp(-((miss / (slack * STRAY)) ** 2) / 4)
            used = (np.abs(places).max(axis=1) < min(growth * reach, 64)) & (np.abs(miss) < 3 * slack * STRAY)
            # How a place moves along this axis with each of a homography's eight numbers.
            terms, places = np.zeros((used.sum(), 8)), places[used]
            terms[:, 3 * axis : 3 * axis + 3] = np.pad(places, ((0, 0), (0, 1)), constant_values=1)
            terms[:, 6:] = -places * places[:, axis, None]
            equations.append(terms * weights[used, None])
            misses.append((miss * weights)[used])
        left, right = np.concatenate(equations), np.concatenate(misses)
        normal = left.T @ left
        # Damped, so that what few joints leave open stays as it is.
        change = np.linalg.solve(normal + np.eye(8) * (0.003 * (normal[2, 2] + normal[5, 5]) + 1e-6), left.T @ right)
        lattice = Lattice(lattice.mapping @ np.linalg.inv(np.eye(3) + np.append(change, 0).reshape(3, 3)))
    return lattice


def cell_edges(lattice: Lattice, joints: Joints, places: Places, stray: float = STRAY) -> tuple[Array, Array]:
    """For the left, top, right and bottom of each cell: the share along which a joint runs, beyond what chance gives,
    and how far that joint lies from the lattice's line, in cells."""
    first, (columns, rows) = places.min(axis=0), np.ptp(places, axis=0) + 2
    outlines, shares, offsets = lattice.outline(places), np.zeros((len(places), 4)), np.zeros((len(places), 4))
    for axis, marks in enumerate(joints):
        on_wall = lattice.to_wall(marks.points) - first
        miss = on_wall[:, axis] - np.rint(on_wall[:, axis])
        edge = np.floor(on_wall + 0.5 * np.eye(2)[axis]).clip(-1, 4096).astype(np.intp)
        used = ((edge >= 0) & (edge < (columns, rows))).all(axis=1)
        near, wide = (marks.weights * np.exp(-((miss / width) ** 2) / 2) for width in (stray, 1.6 * stray))
        beyond_chance, total, moment = (
            np.bincount(edge[used] @ (1, columns), values[used], columns * rows)
            for values in (near - marks.weights * stray * (2 * np.pi) ** 0.5, wide, wide * miss)
        )
        lengths = np.linalg.norm(outlines[:, 1 if axis else 3] - outlines[:, 0], axis=1)
        for far in range(2):
            own = (places - first + far * np.eye(2, dtype=int)[axis]) @ (1, columns)
            shares[:, axis + 2 * far] = (beyond_chance[own] / lengths).clip(0, 1)
            offsets[:, axis + 2 * far] = moment[own] / (total[own] + 0.1 * lengths)
    return shares, offsets


def crossings(lattice: Lattice, joints: Joints, places: Places) -> Array:
    """For each cell, the share along which the clearest joint runs through its inside. A single tile has none."""
    first, (columns, rows), clearest = places.min(axis=0), np.ptp(places, axis=0) + 1, np.zeros(len(places))
    outlines = lattice.outline(places)
    for axis, marks in enumerate(joints):
        on_wall = lattice.to_wall(marks.points) - first
        used = ((on_wall >= 0) & (on_wall < (columns, rows))).all(axis=1)
        bins = on_wall[used].astype(np.intp) @ (1, columns) * _STRIPS + (on_wall[used, axis] % 1 * _STRIPS).astype(int)
        strips = np.bincount(bins, marks.weights[used], columns * rows * _STRIPS).reshape(-1, _STRIPS)
        lines = (strips[:, 3:-4] + strips[:, 4:-3]).max(axis=1)[(places - first) @ (1, columns)]
        clearest = np.maximum(clearest, lines / np.linalg.norm(outlines[:, 1 if axis else 3] - outlines[:, 0], axis=1))
    return clearest


def enclosure(shares: Array) -> Array:
    """How well joints enclose each cell, from 0 to 1. Lines that run only one way, as on a door, enclose nothing."""
    return np.asarray(np.sqrt(shares[:, ::2].mean(axis=1) * shares[:, 1::2].mean(axis=1)))


def strength(lattice: Lattice, joints: Joints, photo: Size, stray: float = STRAY) -> float:
    """The length of the joints on its lines, over the root of the lines' length and of the photo's side."""
    places = lattice.places(photo, _SHORTEST_PERIOD, whole=False)
    if not len(places):
        return 0.0
    outlines = lattice.outline(places)
    sides = np.linalg.norm(outlines[:, 2] - outlines[:, 0], axis=1).clip(0, max(photo)) / 2**0.5
    enclosed = enclosure(cell_edges(lattice, joints, places, stray)[0])
    # Any two lines that cross two others make a cell, so a few cells prove little.
    count = enclosed.sum() ** 2 / (np.square(enclosed).sum() + 1e-9)
    lines = np.prod(photo) / quads.sides(lattice.outline((0, 0))).mean()
    return float(enclosed @ sides / np.sqrt(lines * np.prod(photo) ** 0.5) * count / (count + _FEW_CELLS))
