"""A tile laid as a wall of a physical size."""

from dataclasses import dataclass

import numpy as np

from azulejo.errors import InputError
from azulejo.files.png import Picture
from azulejo.geometry.laying import Module
from azulejo.geometry.square import move
from azulejo.geometry.warp import resize

MM_PER_INCH = 25.4
MAX_MEGAPIXELS = 250


@dataclass(frozen=True)
class Wall:
    rows: int
    columns: int
    # In millimetres.
    tile_width: float
    grout: float
    grout_colour: tuple[int, ...]

    def size(self, tile: Picture) -> tuple[float, float]:
        """In millimetres, with grout between the tiles and none around them."""
        sides = self.tile_width, self.tile_width * tile.shape[0] / tile.shape[1]
        width, height = (
            count * (side + self.grout) - self.grout
            for count, side in zip((self.columns, self.rows), sides, strict=True)
        )
        return width, height

    def own_dpi(self, tile: Picture) -> float:
        return float(tile.shape[1] / self.tile_width * MM_PER_INCH)

    def laid(self, tile: Picture, block: Module, dpi: float) -> Picture:
        """Each tile's edges fall on the nearest pixel, so that no error adds up along the wall."""
        per_mm = dpi / MM_PER_INCH
        width, height = (round(side * per_mm) for side in self.size(tile))
        if width * height > MAX_MEGAPIXELS * 1e6:
            raise InputError(
                f"that wall has {width * height / 1e6:.0f} megapixels; lower --dpi to get {MAX_MEGAPIXELS} or fewer"
            )
        sides = np.array([1, tile.shape[0] / tile.shape[1]]) * self.tile_width * per_mm
        if sides.min() < 2:
            raise InputError("a tile would be under 2 px wide; raise --dpi")
        wall, copies = np.full((height, width, 3), self.grout_colour, np.uint8), {}
        for row, column in np.ndindex(self.rows, self.columns):
            corner = np.array([column, row]) * (sides + self.grout * per_mm)
            (left, top), (right, bottom) = (
                np.rint([corner, corner + sides]).astype(int).clip(0, (width, height)).tolist()
            )
            name, size = block[row % 2][column % 2], (right - left, bottom - top)
            if (name, size) not in copies:
                copies[name, size] = resize(np.ascontiguousarray(move(tile, name)), size)
            wall[top:bottom, left:right] = copies[name, size]
        return wall
