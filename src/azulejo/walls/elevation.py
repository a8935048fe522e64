"""A wall as an architect draws it: from straight in front, with each cell a square of the same size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from azulejo.files.masks import Mask
from azulejo.files.png import Picture
from azulejo.geometry.lattice import Lattice, Places
from azulejo.walls.views import View

_SMALLEST_CELL = 8
# Its longer side is about this many pixels, unless the cells would then be outside these limits.
_SIDE, _CELL_SIDES = 1400, (24, 160)


@dataclass(frozen=True)
class Elevation:
    lattice: Lattice
    # The cells that the photo shows at least a part of, and the place at the top left, which is one cell further out.
    places: Places
    first: NDArray[np.intp]
    # Of a cell, in pixels; a multiple of 8.
    side: int
    pixels: Picture
    # Where the photo shows the wall and it is not lost; and where it is lost.
    known: Mask
    lost: Mask

    @classmethod
    def of(cls, picture: Picture, lost: Mask, lattice: Lattice) -> "Elevation":
        places = lattice.places((picture.shape[1], picture.shape[0]), _SMALLEST_CELL, whole=False)
        first, count = places.min(axis=0) - 1, np.ptp(places, axis=0) + 3
        side = int(np.clip(_SIDE / (count.max() - 2), *_CELL_SIDES)) // 8 * 8
        view = View(lattice.rescaled(1 / side, first).mapping, tuple((count * side).tolist()))
        # The view repeats the photo's rim beyond it.
        known = np.pad(~lost[2:-2, 2:-2], 2).astype(np.uint8) * 255
        gone = np.pad(lost[1:-1, 1:-1], 1).astype(np.uint8) * 255
        listed = np.zeros(count[::-1], bool)
        listed[*(places - first).T[::-1]] = True
        listed = listed.repeat(side, axis=0).repeat(side, axis=1)
        return cls(lattice, places, first, side, view.of(picture), listed & (view.of(known) > 250), view.of(gone) > 0)

    def patch(self, layer: NDArray, place: ArrayLike, margin: int = 0) -> NDArray:
        """Of one cell, with so many pixels of its neighbours on every side."""
        left, top = (np.asarray(place) - self.first) * self.side - margin
        return layer[top : top + self.side + 2 * margin, left : left + self.side + 2 * margin]

    def blocks(self, layer: NDArray) -> NDArray:
        """A layer of any resolution, cut into cells by row and column."""
        side = layer.shape[0] * self.side // len(self.pixels)
        return layer.reshape(layer.shape[0] // side, side, -1, side, *layer.shape[2:]).swapaxes(1, 2)

    def cells(self, layer: NDArray) -> NDArray:
        """Those of the blocks that are in `places`."""
        return self.blocks(layer)[*(self.places - self.first).T[::-1]]
