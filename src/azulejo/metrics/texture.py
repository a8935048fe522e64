"""Grey-level co-occurrence features (Haralick et al. 1973)."""

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage import feature

SIDE = 256
LEVELS = 32
DISTANCES = (1, 2, 4)
ANGLES = (0, np.pi / 4, np.pi / 2, 3 * np.pi / 4)
_PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation")


def grey_levels(luma: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Luma at 256 px, or the same area in its own proportions, in 32 levels."""
    scale = SIDE / np.sqrt(luma.size)
    size = (round(luma.shape[1] * scale), round(luma.shape[0] * scale))
    resized = cv2.resize(luma, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    # The margin keeps a grey of exactly 8 from falling to the level below through rounding.
    return ((resized + 1e-4) * (LEVELS / 256)).astype(np.uint8)


def features(luma: NDArray[np.float64]) -> NDArray[np.float64]:
    """Contrast, dissimilarity, homogeneity, energy and correlation at each distance, averaged over angles."""
    joint = feature.graycomatrix(grey_levels(luma), DISTANCES, ANGLES, LEVELS, symmetric=True, normed=True)
    return np.ravel([feature.graycoprops(joint, name).mean(axis=1) for name in _PROPERTIES])
