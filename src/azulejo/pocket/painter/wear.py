"""What the brush, the wall and the camera add to a clean drawing."""

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float32]


def brush(drawing: NDArray[np.uint8], ground: NDArray[np.float64], rng: np.random.Generator) -> Picture:
    """An unsteady hand and uneven pigment, both continuous across opposite edges."""
    height, width = drawing.shape[:2]
    grid = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    tremor = height * rng.uniform(0, 0.004)
    xs, ys = (axis + tremor * smooth_noise(rng, height, width, 8) for axis in grid)
    picture = cv2.remap(drawing, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT).astype(np.float32)
    pigment = 1 + rng.uniform(0.02, 0.12) * (
        smooth_noise(rng, height, width, 10) + smooth_noise(rng, height, width, 48)
    )
    glaze = ground.astype(np.float32)
    return glaze + (picture - glaze) * pigment[..., None]


def grout(picture: Picture, rng: np.random.Generator, across: int) -> Picture:
    """Joints around the picture, and between `across` tiles from top to bottom."""
    height, width = picture.shape[:2]
    joints = np.zeros((height, width), np.uint8)
    thickness = max(1, round(height * rng.uniform(0.004, 0.02) / across**0.5))
    for y in np.linspace(0, height - 1, across + 1).astype(int):
        cv2.line(joints, (0, y), (width, y), 255, thickness)
    for x in np.linspace(0, width - 1, round(across * width / height) + 1).astype(int):
        cv2.line(joints, (x, 0), (x, height), 255, thickness)
    cover = joints[..., None] * np.float32(rng.uniform(0.3, 0.8) / 255)
    return picture + (np.float32(rng.uniform(70, 200)) - picture) * cover


def photograph(picture: Picture, rng: np.random.Generator, harshness: float) -> NDArray[np.uint8]:
    """Uneven light, a colour cast, glare, softness and sensor noise; `harshness` runs from 0 to 1."""
    height, width = picture.shape[:2]
    light = 1 - harshness * (rng.uniform(-0.05, 0.35) + 0.06 * smooth_noise(rng, height, width, 2))
    cast = 1 + harshness * rng.normal(0, 0.045, 3).astype(np.float32)
    glare = harshness * rng.uniform(0, 50) * np.maximum(smooth_noise(rng, height, width, 4) - 1.2, 0)
    lit = picture * light[..., None] * cast + glare[..., None]
    soft = cv2.GaussianBlur(lit, (0, 0), 0.2 + harshness * rng.uniform(0, 0.5))
    noise = rng.standard_normal((height, width, 1), np.float32) * harshness * rng.uniform(0, 4)
    return np.clip(soft + noise + 0.5, 0, 255).astype(np.uint8)


def smooth_noise(rng: np.random.Generator, height: int, width: int, cells: int) -> Picture:
    """Smooth periodic noise with a deviation of about 1."""
    coarse = np.pad(rng.standard_normal((cells, cells), np.float32), 2, mode="wrap")
    scale_x, scale_y = cells / width, cells / height
    to_coarse = np.array([[scale_x, 0, 1.5], [0, scale_y, 1.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(coarse, to_coarse, (width, height), flags=flags), np.float32)
