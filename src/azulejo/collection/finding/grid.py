"""The grid of joints on a wall seen in perspective."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from azulejo.walls.lines import Array, Lines, orientation, unbroken, vanishing_points
from azulejo.files.png import Picture
from azulejo.geometry import quads
from azulejo.geometry.shape import true_shape

_MIN_PERIOD = 30
_CELL = 80
_MAX_CELLS = 32
# Lines through the middles of true tiles are at most half as unbroken as their joints.
_AS_JOINTED = 0.72
Seen = NDArray[np.bool_]


@dataclass
class Grid:
    # From (column, row) to the photo.
    mapping: Array
    # How far the joints stand out from other lines, in standard deviations.
    strength: float

    @property
    def slant(self) -> float:
        """0 for level rows and upright columns, and 1 for a grid at 45 degrees."""
        steps = quads.transform(np.eye(2), self.mapping) - quads.transform([0, 0], self.mapping)
        return float(np.mean(np.sin(2 * np.arctan2(steps[:, 1], steps[:, 0])) ** 2))

    def cells(self, size: tuple[int, int]) -> dict[tuple[int, ...], quads.Quad]:
        """The cells that lie within the photo, by column and row."""
        places = list(product(range(-_MAX_CELLS, _MAX_CELLS), repeat=2))
        corners = np.array(places)[:, None] + quads.rectangle(1, 1)
        outlines = quads.transform(corners, self.mapping)
        spans = np.ptp(outlines, axis=1).min(axis=1)
        slack = 0.03 * spans[:, None, None]
        inside = ((outlines > -slack) & (outlines < size + slack)).all(axis=(1, 2))
        in_front = ((corners @ self.mapping[2, :2] + self.mapping[2, 2]) * self.mapping[2, 2] > 0).all(axis=1)
        return {
            places[at]: np.clip(outlines[at], 0, size)
            for at in np.flatnonzero(inside & in_front & (spans > 0.8 * _MIN_PERIOD))
        }


def find_grid(picture: Picture, lines: Lines) -> Grid | None:
    size = picture.shape[1], picture.shape[0]
    frames = (_frontal(*pair, size) for pair in combinations(vanishing_points(lines, max(size) / 2), 2))
    grids = [grid for frame in frames if frame and (grid := _comb(picture, *frame))]
    if not grids:
        return None
    # Ornament has diagonals of its own, and most walls are laid upright.
    best = max(grids, key=lambda grid: grid.strength * (1 - 0.3 * grid.slant))
    for _ in range(2):
        best = Grid(_snapped(picture, best), best.strength)
    if _holds_modules(picture, best):
        best = Grid(_snapped(picture, Grid(best.mapping @ np.diag([0.5, 0.5, 1]), best.strength)), best.strength)
    return best


def _holds_modules(picture: Picture, grid: Grid) -> bool:
    """Whether joints also run through the middles of the cells: a pattern of four tiles repeats at twice their side."""
    cells = grid.cells((picture.shape[1], picture.shape[0]))
    if len(cells) < 4 or np.median([quads.sides(quad).min() for quad in cells.values()]) < 2 * _MIN_PERIOD:
        return False
    halfway = [quads.transform(quads.rectangle(1, 1) + place + 0.5, grid.mapping) for place in cells]
    # The top and the left side of each.
    joints, middles = unbroken(picture, [*cells.values(), *halfway]).reshape(2, -1, 4)[..., [0, 3]].mean(1)
    return bool(middles.sum() > _AS_JOINTED * joints.sum() and (middles > 0.5 * joints).all())


def _frontal(first: Array, second: Array, size: tuple[int, int]) -> tuple[Array, tuple[int, int]] | None:
    """A view from the front in which lines to these points are the axes: its mapping to the photo, and its size."""
    across, down = sorted((point / np.hypot(*point[:2]) for point in (first, second)), key=lambda point: -abs(point[0]))
    if abs(across[:2] @ down[:2]) > 0.7:
        return None
    centred = np.column_stack([across * np.sign(across[0]), down * np.sign(down[1]), [0, 0, 1]])
    mapping = np.array([[1, 0, size[0] / 2], [0, 1, size[1] / 2], [0, 0, 1]]) @ centred
    ratio, skew = true_shape(quads.transform(quads.rectangle(100, 100) - 50, mapping), size)
    if abs(skew) > 0.35:
        return None
    mapping = mapping @ np.diag([ratio**-0.5, ratio**0.5, 1])
    limit = 0.8 * max(size)
    samples = np.stack(np.meshgrid(*[np.linspace(-limit, limit, 161)] * 2), axis=-1).reshape(-1, 2)
    seen = quads.transform(samples, mapping)
    visible = samples[((seen >= 0) & (seen <= size)).all(axis=1) & (samples @ mapping[2, :2] + 1 > 0.3)]
    (left, top), (width, height) = visible.min(axis=0) - 10, np.ptp(visible, axis=0) + 20
    return mapping @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]]), (int(width), int(height))


def _view(picture: Picture, mapping: Array, size: tuple[int, int]) -> tuple[Picture, Seen]:
    between_centres = (
        np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]]) @ mapping @ np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    )
    view = cv2.warpPerspective(
        picture, between_centres, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    seen = (
        cv2.warpPerspective(
            np.ones(picture.shape[:2], np.uint8), between_centres, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
        )
        > 0
    )
    return np.asarray(view, np.uint8), seen


def _evidence(view: Picture, seen: Seen) -> list[NDArray[np.float32]]:
    """Maps of how much each pixel of a frontal view looks like part of an upright joint, and of a level one."""
    angles, clarity = orientation(view)
    upright = np.cos(2 * angles)
    strength = clarity * seen * cv2.pow(upright, 8)
    return [np.asarray(strength * (sign * upright > 0), np.float32) for sign in (1, -1)]


def _comb(picture: Picture, mapping: Array, size: tuple[int, int]) -> Grid | None:
    """The evenly spaced lines with the most evidence, about as far apart in both directions."""
    view, seen = _view(picture, mapping, size)
    maps = _evidence(view, seen)
    if min(size) < 3 * _MIN_PERIOD:
        return None
    periods = np.exp(np.arange(np.log(_MIN_PERIOD), np.log(min(size) / 1.25), 0.003))
    (x_scores, x_phases), (y_scores, y_phases) = (
        _teeth(evidence.sum(axis), seen.sum(axis), periods) for axis, evidence in enumerate(maps)
    )
    x_scores *= 0.5 + _recurrence(view, seen, periods)
    y_scores *= 0.5 + _recurrence(view.swapaxes(0, 1), seen.T, periods)
    unsquare = np.log(periods[:, None] / periods) / (0.07 + 60 * np.hypot(*mapping[2, :2]) * 2)
    both = np.minimum.outer(x_scores, y_scores) * 0.5 + np.add.outer(x_scores, y_scores) * 0.25
    x, y = np.unravel_index(np.argmax(both * np.exp(-(unsquare**4) / 8)), both.shape)
    spacing, phase = np.array([periods[x], periods[y]]), np.array([x_phases[x], y_phases[y]]) + 0.5
    origin = phase + np.round((np.array(size) / 2 - phase) / spacing) * spacing
    return Grid(
        mapping @ np.array([[spacing[0], 0, origin[0]], [0, spacing[1], origin[1]], [0, 0, 1]]), float(both[x, y])
    )


def _recurrence(view: Picture, seen: Seen, periods: Array) -> Array:
    """How well the ornament repeats sideways after one or two periods, from 0 to 1."""
    grey = cv2.transform(view[::3].astype(np.float32), np.full((1, 3), 1 / 3))
    band = (cv2.GaussianBlur(grey, (0, 0), sigmaX=3, sigmaY=1) - cv2.blur(grey, (61, 1))) * seen[::3]
    width = band.shape[1]
    padded = fft.next_fast_len(2 * width, real=True)
    products, overlaps = (
        fft.irfft(np.square(np.abs(fft.rfft(rows, padded))).sum(0), padded)[:width]
        for rows in (band, seen[::3].astype(np.float32))
    )
    correlation = products / np.maximum(overlaps, 0.25 * overlaps[0]) * overlaps[0] / (products[0] + 1e-6)
    lags = periods[:, None] * np.outer([1, 2], [0.99, 1, 1.01]).ravel()
    return np.asarray(np.interp(lags, np.arange(width), correlation, right=0).max(axis=1).clip(0, 1))


def _teeth(sums: Array, lengths: NDArray[np.intp], periods: Array) -> tuple[Array, Array]:
    """For each period, the score and phase of its best comb."""
    share = ndimage.gaussian_filter1d(sums, 1.0) / np.maximum(lengths, 50)
    known = (lengths > 0.25 * lengths.max()).astype(float)
    excess = (share - ndimage.median_filter(share, 25)) * np.sqrt(lengths / lengths.max()) * known
    # Capped, so that one bold edge cannot stand in for a row of joints.
    excess = np.tanh(excess / (6 * max(1.5 * float(np.median(np.abs(excess[known > 0]))), 0.012))) * 6

    @cache
    def profile(slack: int) -> NDArray[np.complex128]:
        """The evidence within reach, with whether it is known as its imaginary part, so that one sum gives both."""
        near = ndimage.maximum_filter1d(excess, 2 * slack + 1)
        return np.asarray(np.pad((near - np.average(near, weights=known) + 1j) * known, (0, 2 * len(sums))))

    scores, phases = np.zeros((2, len(periods)))
    for at, period in enumerate(periods):
        # Tiles laid by hand are out of line by a percent or so.
        lines = np.rint(period * np.arange(len(sums) // period + 1)).astype(np.intp)
        teeth = profile(round(0.012 * period))[lines[:, None] + np.arange(int(period))]
        halves = teeth[::2].sum(0), teeth[1::2].sum(0)
        (even, odd), seen = (half.real / np.maximum(half.imag, 1) for half in halves), halves[0].imag + halves[1].imag
        # Judged mostly by the weaker half, as every second line of too fine a comb runs through the tiles.
        combs = (0.7 * np.minimum(even, odd) + 0.15 * (even + odd)) * seen**0.4 * np.minimum(seen / 3, 1)
        phases[at] = best = combs.argmax()
        scores[at] = combs[best]
    return scores, phases


def _snapped(picture: Picture, grid: Grid) -> Array:
    """The mapping refitted to where the joints cross."""
    cells = grid.cells((picture.shape[1], picture.shape[0]))
    if not cells:
        return grid.mapping
    places = np.array(list(cells))
    first, count = places.min(axis=0), np.ptp(places, axis=0) + 2
    side = int(max(_CELL / 2, np.median([quads.sides(quad).mean() for quad in cells.values()])))
    side = min(side, 1600 // int(count.max()))
    to_grid = np.array([[1 / side, 0, first[0] - 0.5], [0, 1 / side, first[1] - 0.5], [0, 0, 1]])
    maps = _evidence(*_view(picture, grid.mapping @ to_grid, tuple(count * side)))
    reach, nodes, moved = max(3, round(0.05 * side)), [], []
    for column, row in product(*map(range, count)):
        around = np.s_[row * side : (row + 1) * side, column * side : (column + 1) * side]
        profiles = [
            ndimage.gaussian_filter1d(evidence[around].mean(axis), 1.5)[side // 2 - reach : side // 2 + reach + 1]
            for axis, evidence in enumerate(maps)
        ]
        if min(np.ptp(profile) for profile in profiles) > 0.08:
            nodes.append(first + (column, row))
            tops = [np.maximum(profile - (profile.max() + np.median(profile)) / 2, 0) + 1e-9 for profile in profiles]
            shift = [np.average(np.arange(-reach, reach + 1), weights=top) + side // 2 + 0.5 - side / 2 for top in tops]
            moved.append(nodes[-1] + np.array(shift) / side)
    if len(nodes) < 6 or min(len(set(axis)) for axis in np.transpose(nodes)) < 2:
        return grid.mapping
    correction = cv2.findHomography(np.array(nodes, float), np.array(moved), cv2.RANSAC, 0.025)[0]
    return grid.mapping if correction is None else np.asarray(grid.mapping @ correction)
