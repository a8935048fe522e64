"""Grey-level co-occurrence features (Haralick et al. 1973)."""

import cv2
import numpy as np
from numpy.typing import NDArray

SIDE = 256
LEVELS = 32
DISTANCES = (1, 2, 4)
ANGLES = (0, np.pi / 4, np.pi / 2, 3 * np.pi / 4)


def grey_levels(luma: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Luma at 256 px, or the same area in its own proportions, in 32 levels."""
    scale = SIDE / np.sqrt(luma.size)
    size = (round(luma.shape[1] * scale), round(luma.shape[0] * scale))
    resized = cv2.resize(luma, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    # The margin keeps a grey of exactly 8 from falling to the level below through rounding.
    return ((resized + 1e-4) * (LEVELS / 256)).astype(np.uint8)


def features(luma: NDArray[np.float64]) -> NDArray[np.float64]:
    """Contrast, dissimilarity, homogeneity, energy and correlation at each distance, averaged over angles."""
    levels = grey_levels(luma)
    joint = np.array([[_cooccurrence(levels, distance, angle) for angle in ANGLES] for distance in DISTANCES])
    first, second = np.indices((LEVELS, LEVELS))

    def expect(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return np.asarray((joint * values).sum(axis=(2, 3)))

    gap, mean = np.abs(first - second), expect(first)
    variance, covariance = expect(first**2) - mean**2, expect(first * second) - mean**2
    correlation = np.divide(covariance, variance, out=np.ones_like(mean), where=variance > 1e-12)
    properties = (expect(gap**2), expect(gap), expect(1 / (1 + gap**2)), np.sqrt(expect(joint)), correlation)
    return np.asarray(np.mean(properties, axis=2).ravel())


def _cooccurrence(levels: NDArray[np.uint8], distance: int, angle: float) -> NDArray[np.float64]:
    down, across = round(distance * np.sin(angle)), round(distance * np.cos(angle))
    height, width = levels.shape
    here = levels[: height - down, max(0, -across) : width - max(0, across)]
    there = levels[down:, max(0, across) : width - max(0, -across)]
    counts = cv2.calcHist([here, there], [0, 1], None, [LEVELS] * 2, [0, LEVELS] * 2).astype(float)
    return np.asarray((counts + counts.T) / (2 * here.size))
