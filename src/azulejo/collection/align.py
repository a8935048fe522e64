"""From a photo and its corners to an upright tile."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from azulejo.files.photos import photo_size, read_photo
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.shape import aspect

# Photo pixels kept per tile pixel when a photo is decoded at a reduced size.
_OVERSAMPLING = 1.5


class Photo:
    """A photo that is decoded once, however many tiles are cut from it."""

    def __init__(self, path: Path) -> None:
        self.size = photo_size(path)
        self.pixels: Callable[[int], Picture] = lru_cache(maxsize=2)(lambda reduction: read_photo(path, reduction))

    def tile_size(self, quad: quads.Quad, side: int, square: bool = False) -> tuple[int, int]:
        return quads.bucket(1.0 if square else aspect(quad, self.size), side)

    def cut(self, quad: quads.Quad, size: tuple[int, int]) -> Picture:
        spare = (quads.sides(quad) / np.tile(size, 2)).min() / _OVERSAMPLING
        reduction = next(factor for factor in (8, 4, 2, 1) if factor <= max(spare, 1))
        return warp.rectify(self.pixels(reduction), quad / reduction, size)
