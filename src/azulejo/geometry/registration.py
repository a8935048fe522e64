"""Bringing hand-painted copies of one pattern into line."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.square import GROUPS, move
from azulejo.geometry.warp import Picture

# Single precision, as OpenCV takes it.
Field = NDArray[Any]
_SIDE = 128
_MAX_SHIFT = 8
# Blur of the pictures and width of the window, in pixels at `_SIDE`, from coarse to fine.
_LEVELS = ((3.0, 48.0), (1.5, 24.0), (0.7, 16.0), (0.5, 16.0))
# Where nothing is missing, the flow can follow single strokes.
_FINE_LEVELS = ((1.0, 10.0), (0.7, 6.0))
# Of the groups with more than two moves: some that build the group up, each doubling what came before.
_DOUBLING_MOVES = {
    "d2": ("rot180", "flip_h"),
    "d2_diag": ("rot180", "diag"),
    "c4": ("rot180", "rot90"),
    "d4": ("rot180", "flip_h", "diag"),
}


def register(moving: Field, fixed: Field, trusted: Field | None = None, moving_trusted: Field | None = None) -> Field:
    """The smooth displacement that `displace` needs to lay `moving` over `fixed`.

    Lucas-Kanade from coarse to fine, after the best whole shift. Pixels with no trust do not count,
    and the displacement there is carried in from around them.
    """
    height, width = fixed.shape[:2]
    scale = _SIDE / np.sqrt(height * width)
    small = (max(8, round(width * scale)), max(8, round(height * scale)))
    weights = [
        _shrink(np.ones((height, width), np.float32) if one is None else one, small)
        for one in (moving_trusted, trusted)
    ]
    source, target = (_shrink(one, small).reshape(small[1], small[0], -1).mean(axis=2) for one in (moving, fixed))
    source_weight, target_weight = ((weight > 0.99).astype(np.float32) for weight in weights)
    flow = np.zeros((*target.shape, 2), np.float32)
    flow += _best_shift(_band(source, source_weight, 1.0), _band(target, target_weight, 1.0))
    for blur, window in _LEVELS + _FINE_LEVELS * (trusted is None):
        source_band, target_band = _band(source, source_weight, blur), _band(target, target_weight, blur)
        for _ in range(4):
            weight = target_weight * displace(source_weight, flow, outside=0)
            flow += _refinement(displace(source_band, flow), target_band, weight, window)
            flow = cv2.GaussianBlur(flow, (0, 0), window / 4).astype(np.float32)
    enlarged = cv2.resize(flow, (width, height), interpolation=cv2.INTER_LINEAR)
    return np.asarray(enlarged * (width / small[0], height / small[1]), np.float32)


def displace(picture: Field, flow: Field, outside: float | None = None) -> Field:
    """Sample the picture at each pixel's position plus its flow."""
    rows, columns = np.indices(flow.shape[:2], np.float32)
    xs, ys = columns + flow[..., 0], rows + flow[..., 1]
    if outside is None:
        moved = cv2.remap(picture, xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    else:
        moved = cv2.remap(picture, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_CONSTANT, borderValue=outside)
    return np.asarray(moved, np.float32).reshape(*flow.shape[:2], *picture.shape[2:])


def local_mean(values: Field, weight: Field, sigma: float) -> Field:
    """A Gaussian mean in which each pixel counts by its weight; the overall mean where none is near."""
    weight = weight[..., None] if values.ndim == 3 else weight
    overall = (values * weight).sum((0, 1)) / max(float(weight.sum()), 1e-6)
    total, count = (cv2.GaussianBlur(part, (0, 0), sigma).reshape(part.shape) for part in (values * weight, weight))
    return np.asarray((total + 1e-4 * overall) / (count + 1e-4), np.float32)


def line_up(picture: Picture, group: str) -> Picture:
    """A hand-painted tile, warped a little so that each stroke lies where its copies under the group do.

    Each of a few moves doubles the symmetry so far, and takes every stroke half way to its copy.
    """
    pixels, flow = picture.astype(np.float32), np.zeros((*picture.shape[:2], 2), np.float32)
    warped = pixels
    for name in _DOUBLING_MOVES.get(group, GROUPS[group][1:]):
        flow -= register(move(warped, name), warped) / 2
        warped = displace(pixels, flow)
    return _to_bytes(warped)


def merge_copies(picture: Picture, group: str) -> Picture:
    """One symmetric tile from the roughly equal parts of a hand-painted one, with no stroke doubled."""
    if group == "none":
        return picture
    pixels = picture.astype(np.float32)
    flows = [register(move(pixels, name), pixels) for name in GROUPS[group][1:]]
    # Each stroke moves to the mean position of its copies, which is a symmetric position.
    merged = displace(pixels, -np.sum(flows, axis=0) / np.float32(len(GROUPS[group])))
    for _ in range(2):
        merged = displace(pixels, register(pixels, _orbit(merged, group).mean(axis=0)))
    return _to_bytes(np.median(_orbit(merged, group), axis=0))


def _to_bytes(pixels: Field) -> Picture:
    return np.asarray(np.clip(pixels + 0.5, 0, 255), np.uint8)


def _orbit(pixels: Field, group: str) -> Field:
    return np.stack([move(pixels, name) for name in GROUPS[group]])


def _shrink(picture: Field, size: tuple[int, int]) -> Field:
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.float32)


def _band(grey: Field, weight: Field, blur: float) -> Field:
    """Strokes of about this width at unit contrast, and 0 where there is no trust."""
    band = (local_mean(grey, weight, blur) - local_mean(grey, weight, 8)) * weight
    return np.asarray(band / np.sqrt(np.square(band).sum() / max(weight.sum(), 1) + 1e-6), np.float32)


def _best_shift(source: Field, target: Field) -> Field:
    padded = np.pad(source, _MAX_SHIFT)
    scores = cv2.matchTemplate(padded, target, cv2.TM_CCORR)
    row, column = np.unravel_index(np.argmax(scores), scores.shape)
    return np.array([column, row], np.float32) - _MAX_SHIFT if scores.max() > 0 else np.zeros(2, np.float32)


def _refinement(source: Field, target: Field, weight: Field, window: float) -> Field:
    down, across = np.gradient((source + target) / 2)
    error = target - source
    terms = np.dstack([across * across, across * down, down * down, across * error, down * error])
    # Where the painters disagree outright, no displacement can mend it.
    xx, xy, yy, xe, ye = np.moveaxis(local_mean(terms, weight / (1 + error**2), window), 2, 0)
    damping = 0.05 * float((xx + yy).mean()) + 1e-6
    xx, yy = xx + damping, yy + damping
    step = np.dstack([yy * xe - xy * ye, xx * ye - xy * xe]) / (xx * yy - xy**2)[..., None]
    return np.asarray(np.clip(step, -2, 2), np.float32)
