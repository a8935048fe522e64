"""CIE Lab (D65), and the measures of colour."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from skimage import color

from azulejo.files.png import Picture

Lab = NDArray[np.float32]
BINS = (8, 9, 9)
# Pixels summed at once: few enough for the cache, and for single precision.
_CHUNK = 8192
_LOWER, _UPPER = np.array([0, -80, -80]), np.array([100, 80, 80])


def to_lab(picture: Picture) -> Lab:
    return np.asarray(color.rgb2lab(picture), np.float32)


def delta_e(first: Lab, second: Lab) -> float:
    """Mean CIE76 distance: 0 for equal pictures, and about 2.3 for a difference that is just seen."""
    return float(color.deltaE_cie76(first, second).mean(dtype=float))


def chroma(picture: Picture) -> float:
    """The mean distance from grey, in Lab units."""
    return float(np.linalg.norm(to_lab(picture)[..., 1:], axis=2).mean())


def histogram(lab: Lab) -> NDArray[np.float64]:
    """A joint histogram that sums to 1, with each pixel shared linearly among the bins around it."""
    pixels = lab.reshape(-1, 1, 3)
    counts = np.sum([_moments(pixels[start : start + _CHUNK]) for start in range(0, len(pixels), _CHUNK)], axis=0)
    counts = counts.reshape(2, 2, 2, *BINS)
    for dimension in range(3):
        counts = counts[0] - counts[1] + np.roll(counts[1], 1, axis=dimension - 3)
    return np.asarray(np.maximum(counts.ravel(), 0) / len(pixels))


def _moments(pixels: Lab) -> NDArray[np.float64]:
    """Per cell, the sums of each product of its pixels' shares. Their differences are the corner weights."""
    per_unit = BINS / (_UPPER - _LOWER)
    axes = cv2.split(cv2.transform(pixels, np.column_stack([np.diag(per_unit), -_LOWER * per_unit - 0.5])))
    cells, products = np.zeros(len(pixels), np.float32), np.ones((8, len(pixels)), np.float32)
    for axis, count, bit in zip(axes, BINS, (4, 2, 1), strict=True):
        position = np.clip(axis.ravel(), 0, count - 1)
        below = np.minimum(np.floor(position), count - 2)
        cells = cells * count + below
        np.multiply(products[:: 2 * bit], position - below, out=products[bit :: 2 * bit])
    # One sparse product adds up all eight, where `bincount` would take a pass for each.
    members = (products[0], cells.astype(np.int32), np.arange(len(pixels) + 1, dtype=np.int32))
    return np.asarray(csc_array(members, (np.prod(BINS), len(pixels))) @ cv2.transpose(products), float).T
