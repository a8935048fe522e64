"""A surface that repeats every stroke under a symmetry group."""

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.square import GROUPS, matrix

Path = NDArray[np.complex128]
GROUND, DARK, MID, LIGHT = range(4)
_SUBPIXEL_BITS = 4


class Canvas:
    """Points are complex numbers; the height runs from -1 (top) to 1 (bottom).

    With `wrap`, a stroke that leaves by one edge comes back by the opposite one.
    """

    def __init__(
        self,
        width: int,
        height: int,
        colours: NDArray[np.float64],
        rng: np.random.Generator,
        group: str = "none",
        wrap: bool = False,
    ) -> None:
        self.pixels = np.empty((height, width, 3), np.uint8)
        self.pixels[:] = colours[GROUND]
        self.colours = colours
        self.rng = rng
        self.aspect = width / height
        self.unit = height / 2
        # Every stroke is this many times as wide as it is asked to be.
        self.line_scale = 1.0
        self.moves = [matrix(name) for name in GROUPS[group]]
        self.shifts = [(x, y) for x in (-2, 0, 2) for y in (-2, 0, 2)] if wrap else [(0, 0)]

    def fill(self, path: Path, ink: int, outline: float = 0.0, strength: float = 1.0) -> None:
        colour = self._colour(ink, strength)
        for points in self._copies(path):
            cv2.fillPoly(self.pixels, [points], colour, cv2.LINE_AA, _SUBPIXEL_BITS)
        if outline:
            self.stroke(np.append(path, path[0]), DARK, outline)

    def stroke(self, path: Path, ink: int, width: float, strength: float = 1.0) -> None:
        thickness = max(1, round(width * self.line_scale * self.unit))
        colour = self._colour(ink, strength)
        copies = self._copies(path)
        cv2.polylines(self.pixels, copies, False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    def write(self, text: str, centre: complex, width: float, height: float, ink: int) -> None:
        font = int(self.rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_TRIPLEX]))
        (across, tall), below = cv2.getTextSize(text, font, 2, 4)
        letters = np.zeros((tall + below + 8, across + 8), np.uint8)
        cv2.putText(letters, text, (4, tall + 4), font, 2, 255, 4, cv2.LINE_AA)
        size = (round(width * self.unit), round(height * self.unit))
        cover = cv2.resize(letters, size, interpolation=cv2.INTER_AREA)[..., None] / 255
        left = round((centre.real + self.aspect - width / 2) * self.unit)
        top = round((centre.imag + 1 - height / 2) * self.unit)
        area = self.pixels[top : top + size[1], left : left + size[0]]
        area[:] = area * (1 - cover) + self.colours[ink] * cover

    def _colour(self, ink: int, strength: float) -> list[float]:
        ground = self.colours[GROUND]
        return list(ground + (self.colours[ink] - ground) * strength)

    def _copies(self, path: Path) -> list[NDArray[np.int32]]:
        points = np.stack([path.real, path.imag], axis=1)
        half = np.array([self.aspect, 1.0])
        copies = []
        for turn in self.moves:
            turned = points @ turn.T
            for shift in self.shifts:
                placed = turned + shift
                if (placed.min(0) < half + 0.1).all() and (placed.max(0) > -half - 0.1).all():
                    pixels = ((placed + half) * self.unit - 0.5) * 2**_SUBPIXEL_BITS
                    copies.append(np.rint(pixels).astype(np.int32))
        return copies
