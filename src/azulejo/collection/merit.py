"""Whether a tile is fit to be a reference."""

import cv2
import numpy as np

from azulejo.files.png import Picture
from azulejo.geometry import tolerant, warp

# The real tiles of `benchmarks/symmetry.py` that are plainly sharp and ornamented pass each of these.
_LEAST_CHROMA, _MOST_FLAT, _LEAST_ORNAMENT, _LEAST_SHARPNESS = 3.0, 0.25, 0.5, 0.3


def is_presentable(picture: Picture) -> bool:
    """Sharp, ornamented all over, and photographed: a graphic is grey, or has areas of one exact colour."""
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.float32)
    flat = (cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2) == 0).mean()
    blocks = tolerant.strokes(picture).reshape(6, 16, 6, 16).std((1, 3))
    return bool(
        np.linalg.norm(lab[..., 1:] - 128, axis=2).mean() > _LEAST_CHROMA
        and flat < _MOST_FLAT
        and (blocks > 6).mean() > _LEAST_ORNAMENT
        and warp.sharpness(picture) > _LEAST_SHARPNESS
    )
