"""How closely a picture reconstructs its reference."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture

_RADIUS = 5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def psnr(picture: Picture, reference: Picture) -> float:
    """In dB over RGB; infinite for equal pictures."""
    error = cv2.norm(picture, reference, cv2.NORM_L2SQR) / picture.size
    return 10 * math.log10(255**2 / error) if error else math.inf


def ssim(luma: NDArray[np.float64], reference: NDArray[np.float64]) -> float:
    """Structural similarity (Wang et al. 2004), from -1 to 1, with a Gaussian window of sigma 1.5."""
    # Centring keeps the variances exact in single precision.
    centre = float(reference.mean())
    x, y = (np.subtract(grey, centre, dtype=np.float32) for grey in (luma, reference))
    mean_x, mean_y, squares, products = (_window(values) for values in (x, y, x * x + y * y, x * y))
    structure = (2 * (products - mean_x * mean_y) + _C2) / (squares - mean_x**2 - mean_y**2 + _C2)
    mean_x, mean_y = mean_x + centre, mean_y + centre
    return float((structure * (2 * mean_x * mean_y + _C1) / (mean_x**2 + mean_y**2 + _C1)).mean(dtype=float))


def _window(values: NDArray[np.float32]) -> NDArray[np.float32]:
    blurred = cv2.GaussianBlur(values, (2 * _RADIUS + 1,) * 2, 1.5)
    return np.asarray(blurred[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS], np.float32)
