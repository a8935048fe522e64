"""A lattice from a pattern's period alone, for a wall whose joints do not show."""

import cv2
import numpy as np
from scipy import fft, signal

from azulejo.files.png import Picture
from azulejo.geometry import warp
from azulejo.geometry.lattice import Lattice
from azulejo.geometry.registration import Field
from azulejo.walls.views import View

_SIDE, _SHORTEST = 1000, 14
_LEAST_CORRELATION = 0.12


def lattice_by_repetition(picture: Picture, view: View) -> Lattice | None:
    """Its cells are one period wide and high, and begin anywhere."""
    view = view.scaled(min(1, _SIDE / max(view.size)))
    seen = view.of(np.pad(np.ones(np.array(picture.shape[:2]) - 4, np.uint8), 2))
    grey = warp.luma(view.of(picture)).astype(np.float32)
    band = cv2.GaussianBlur(grey, (0, 0), 1.5) - cv2.GaussianBlur(grey, (0, 0), 8)
    band *= seen / np.sqrt(cv2.GaussianBlur(band**2, (0, 0), 16) + 25)
    across, down = _period(band), _period(band.T)
    if not (across and down):
        return None
    return Lattice(view.mapping).rescaled((across, down), np.array(view.size) / 2)


def _period(band: Field) -> float | None:
    """The least step along the rows at which they agree with themselves about as well as at any."""
    width = band.shape[1]
    products = fft.irfft(np.square(np.abs(fft.rfft(band, 2 * width))).sum(axis=0))[: width * 3 // 5]
    peaks, facts = signal.find_peaks(products / (products[0] + 1e-6), prominence=_LEAST_CORRELATION, height=0)
    heights = facts["peak_heights"] * (peaks >= _SHORTEST)
    if not heights.any():
        return None
    at = peaks[np.argmax(heights > 0.8 * heights.max())]
    before, top, after = products[at - 1 : at + 2]
    return float(at + (before - after) / (2 * (before - 2 * top + after)))
