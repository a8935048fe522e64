"""ControlNet hints, drawn from a picture without a detector's weights."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]


def tile(picture: Picture) -> Picture:
    return picture


def canny(picture: Picture) -> Picture:
    """White edges on black."""
    return _grey_to_rgb(cv2.Canny(picture, 100, 200))


def lineart(picture: Picture) -> Picture:
    """White where the picture is darker than its surroundings, with sigma 6 at 512 px."""
    pixels = picture.astype(np.float32)
    sigma = 6 * np.sqrt(picture.shape[0] * picture.shape[1]) / 512
    darker = np.maximum((cv2.GaussianBlur(pixels, (0, 0), sigma) - pixels).min(axis=2), 0)
    lines = darker[darker > 8]
    typical = max(16.0, float(np.median(lines))) if lines.size else 16.0
    return _grey_to_rgb(np.clip(darker * 127 / typical, 0, 255))


HINTS: dict[str, Callable[[Picture], Picture]] = {"tile": tile, "canny": canny, "lineart": lineart}


def _grey_to_rgb(grey: NDArray[np.generic]) -> Picture:
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
