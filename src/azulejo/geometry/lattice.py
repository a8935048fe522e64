"""A wall's joints as one lattice, in which the tile at column c and row r spans c to c + 1 and r to r + 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from azulejo.geometry import quads

Array = NDArray[np.float64]
# Rows of (column, row).
Places = NDArray[np.intp]
Size = tuple[int, int]
# Columns or rows to either side of the origin, beyond which tiles are specks on the horizon.
_REACH = 64
# A cell may overhang the photo by this share of its side, and still count as whole.
_OVERHANG = 0.03


@dataclass(frozen=True)
class Lattice:
    # The homography from (column, row) to the photo. Its origin lies on the part of the wall that is seen.
    mapping: Array

    @classmethod
    def through(cls, cells: Sequence[quads.Quad]) -> "Lattice":
        """The lattice that these outlines are cells of. It grows from the middle one, so that errors do not add up."""
        corners = np.array(cells)
        centres = corners.mean(axis=1)
        first = np.linalg.norm(centres - np.median(centres, axis=0), axis=1).argmin()
        lattice = cls(quads.homography(quads.rectangle(1, 1), corners[first]))
        for reach in (1, 2, 4, 8, 16, 2 * _REACH):
            places = np.rint(lattice.to_wall(corners))
            near = np.abs(places).min(axis=1).max(axis=1) <= reach
            fitted = cv2.findHomography(places[near].reshape(-1, 2), corners[near].reshape(-1, 2))[0]
            lattice = lattice if fitted is None else cls(np.asarray(fitted, float))
        return lattice

    def to_photo(self, points: ArrayLike) -> Array:
        return quads.transform(points, self.mapping)

    def to_wall(self, points: ArrayLike) -> Array:
        return quads.transform(points, np.linalg.inv(self.mapping))

    def outline(self, place: ArrayLike) -> quads.Quad:
        """Of one place, or of each in an array of them."""
        return self.to_photo(np.asarray(place)[..., None, :] + quads.rectangle(1, 1))

    def rescaled(self, cell: ArrayLike, origin: ArrayLike = (0, 0)) -> "Lattice":
        """On the same plane, with another cell size and phase, both given in this one's cells."""
        (width, height), (left, top) = np.broadcast_to(cell, 2), np.asarray(origin)
        return Lattice(self.mapping @ np.array([[width, 0, left], [0, height, top], [0, 0, 1]]))

    def in_photo_scaled_by(self, factor: ArrayLike) -> "Lattice":
        return Lattice(np.diag([*np.broadcast_to(factor, 2), 1]) @ self.mapping)

    def places(self, photo: Size, least_side: float, whole: bool = True) -> Places:
        """Those of the cells that lie wholly within the photo, or else at least partly, row by row."""
        corners = np.pad(quads.rectangle(*photo), ((0, 0), (0, 1)), constant_values=1) @ np.linalg.inv(self.mapping).T
        has_horizon = (corners[:, 2] * self.mapping[2, 2] <= 0).any()
        span = np.array([[-_REACH] * 2, [_REACH] * 2]) if has_horizon else corners[:, :2] / corners[:, 2:]
        first, last = np.floor([span.min(axis=0), span.max(axis=0)]).clip(-_REACH, _REACH).astype(int)
        places = np.indices((last - first + 1)[::-1]).reshape(2, -1)[::-1].T + first
        depths = (places[:, None] + quads.rectangle(1, 1)) @ self.mapping[2, :2] / self.mapping[2, 2] + 1
        places = places[(depths > 0.05).all(axis=1)]
        outlines = self.outline(places)
        shortest = np.linalg.norm(outlines - np.roll(outlines, 1, axis=1), axis=2).min(axis=1)
        slack = _OVERHANG * shortest[:, None, None]
        if whole:
            seen = ((outlines > -slack) & (outlines < photo + slack)).all(axis=(1, 2))
        else:
            seen = ((outlines.max(axis=1) > 0) & (outlines.min(axis=1) < photo)).all(axis=1)
        return np.asarray(places[seen & (shortest >= least_side)])
