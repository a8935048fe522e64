"""Symmetry, seams and detail of one picture. NaN stands for a measure that does not apply."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry import tolerant
from azulejo.geometry.laying import module
from azulejo.geometry.square import move, needs_square

Luma = NDArray[np.float64]
INDEXED_MOVES = ("diag", "antidiag", "rot180", "rot90", "flip_h", "flip_v")


def is_valid(picture: Picture) -> bool:
    """False for a black or flat picture, which is what a failed generation looks like."""
    return bool(picture.max() > 8 and cv2.meanStdDev(picture)[1].max() >= 1)


def symmetry_indices(luma: Luma) -> dict[str, float]:
    """1 - MSE / variance under each move: 1 is exact, and about -1 is chance."""
    rows, columns = (side // 32 for side in luma.shape)
    inner = luma[rows : luma.shape[0] - rows, columns : luma.shape[1] - columns].astype(np.float32)
    energy = float(cv2.meanStdDev(inner)[1].item()) ** 2 * inner.size
    square = luma.shape[0] == luma.shape[1]
    return {
        name: 1 - cv2.norm(inner, move(inner, name), cv2.NORM_L2SQR) / energy
        if energy > 1e-6 * inner.size and (square or not needs_square(name))
        else math.nan
        for name in INDEXED_MOVES
    }


def seam_mse(picture: Picture, laying: str = "repeat", group: str = "none") -> float:
    """RGB mean squared error between the lines that touch on a wall, in 8-bit levels squared."""
    (_, right), (below, _) = module(laying, group)
    beside, under = (picture if name == "identity" else move(picture, name) for name in (right, below))
    meetings = [
        (picture[:, -1], beside[:, 0]),
        (picture[:, 0], beside[:, -1]),
        (picture[-1], under[0]),
        (picture[0], under[-1]),
    ]
    return float(np.mean([_mse(*lines) for lines in meetings]))


def seam_laid(picture: Picture, laying: str, group: str) -> float:
    """The same under the tile's own laying. A mirrored tile has no seam, and a single one no neighbour."""
    return seam_mse(picture, laying, group) if laying in ("repeat", "rotate") else math.nan


def seam_cross(picture: Picture) -> float:
    """The same across the picture's own two centre lines."""
    row, column = picture.shape[0] // 2, picture.shape[1] // 2
    return (_mse(picture[:, column - 1], picture[:, column]) + _mse(picture[row - 1], picture[row])) / 2


def seam_ratio(picture: Picture, laying: str, group: str) -> float:
    """The seam under the tile's own laying over its inner neighbouring lines; 1 or less is invisible."""
    inside = (_mse(picture[:, 1:], picture[:, :-1]) + _mse(picture[1:], picture[:-1])) / 2
    return seam_laid(picture, laying, group) / inside if inside else math.nan


def detail(luma: Luma) -> float:
    """The mean squared luma gradient, from differences between neighbouring pixels."""
    return _mse(luma[:, 1:], luma[:, :-1]) + _mse(luma[1:], luma[:-1])


def repetition(picture: Picture) -> float:
    """The best correlation of the strokes with themselves, shifted by a fifth to half of the side."""
    lines = tolerant.strokes(picture)
    side = len(lines)
    lags = np.abs(np.fft.fftfreq(2 * side, 1 / (2 * side)))
    reach = np.maximum.outer(lags, lags)
    overlap = np.outer(side - lags, side - lags).clip(1) / side**2
    sums = np.fft.irfft2(np.abs(np.fft.rfft2(lines - lines.mean(), (2 * side, 2 * side))) ** 2)
    far = (reach >= side / 5) & (reach <= side / 2)
    return float((sums / overlap)[far].max() / sums[0, 0]) if sums[0, 0] > 1 else math.nan


def _mse(first: NDArray[np.generic], second: NDArray[np.generic]) -> float:
    return float(cv2.norm(first, second, cv2.NORM_L2SQR) / first.size)  # type: ignore[arg-type]
