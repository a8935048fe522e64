"""Resampling without aliasing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry import quads

Picture = NDArray[np.uint8]


def resize(picture: Picture, size: tuple[int, int]) -> Picture:
    shrinking = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC))


def within(size: tuple[int, int], side: int) -> tuple[int, int]:
    """This size, reduced if its longer side is over `side`."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def rectify(photo: Picture, quad: quads.Quad, size: tuple[int, int]) -> Picture:
    """The inside of `quad` as an upright picture; each pixel is the mean of the area that it covers."""
    top, right, bottom, left = quads.sides(quad)
    # Warp at the photo's own resolution or above, so that only the area filter discards detail.
    fine = np.ceil([max(top, bottom) / size[0] - 1e-6, max(left, right) / size[1] - 1e-6]).astype(int) * size
    mapping = quads.homography(quads.rectangle(*fine) - 0.5, quad - 0.5)
    enlarging = min(top, bottom) < 0.9 * size[0]
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if enlarging else cv2.INTER_LINEAR)
    warped = cv2.warpPerspective(photo, mapping, tuple(fine), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(warped, size, interpolation=cv2.INTER_AREA))


def luma(picture: Picture) -> NDArray[np.float64]:
    """Rec. 601 luma from 0 to 255, unrounded."""
    return np.asarray(cv2.transform(picture.astype(np.float64), np.array([[0.299, 0.587, 0.114]])))


def sharpness(picture: Picture) -> float:
    """The contrast of the finest strokes over that of all."""
    grey = luma(picture).astype(np.float32)
    fine, broad = ((grey - cv2.GaussianBlur(grey, (0, 0), sigma)).std() for sigma in (1, 4))
    return float(fine / (broad + 1e-3))
