"""Four corners in a photo. Pixel (0, 0) covers x and y from 0 to 1."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Quad = NDArray[np.float64]
# Corners marked by eye are off by a few percent, so this near to square is square.
SQUARE_TOLERANCE = 1.1
MIN_SIDE = 8
MAX_ASPECT = 12
_SIZE_STEP = 8


def counts_as_square(ratio: float) -> bool:
    return bool(1 / SQUARE_TOLERANCE < ratio < SQUARE_TOLERANCE)


def rectangle(width: float, height: float) -> Quad:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def box_around(points: NDArray[np.float64]) -> Quad:
    return np.asarray(rectangle(*np.ptp(points, axis=0)) + points.min(axis=0))


def ordered(corners: ArrayLike) -> Quad:
    """Clockwise from the top left, whatever the order given, so that no tile is mirrored."""
    points = np.asarray(corners, float).reshape(4, 2)
    offsets = points - points.mean(axis=0)
    clockwise = points[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    edges = np.roll(clockwise, -1, axis=0) - clockwise
    rightwards = edges - np.roll(edges, 2, axis=0)
    return np.roll(clockwise, -int(np.argmin(np.abs(np.arctan2(rightwards[:, 1], rightwards[:, 0])))), axis=0)


def sides(quad: Quad) -> NDArray[np.float64]:
    """Lengths of the top, right, bottom and left."""
    return np.hypot(*(np.roll(quad, -1, axis=0) - quad).T)


def area(quad: Quad) -> float:
    return float(cv2.contourArea(quad.astype(np.float32)))


def flaw(quad: Quad) -> str | None:
    """Why ordered corners cannot outline a tile, if they cannot."""
    lengths = sides(quad)
    if lengths.min() < MIN_SIDE:
        return f"two corners are less than {MIN_SIDE} px apart"
    directions = (np.roll(quad, -1, axis=0) - quad) / lengths[:, None]
    following = np.roll(directions, -1, axis=0)
    if (directions[:, 0] * following[:, 1] - directions[:, 1] * following[:, 0]).min() < 0.1:
        return "three corners lie on a line, or one lies inside the others"
    if lengths.max() > MAX_ASPECT * lengths.min():
        return f"one side is more than {MAX_ASPECT} times another"
    return None


def homography(source: Quad, target: Quad) -> NDArray[np.float64]:
    return np.asarray(cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32)), float)


def transform(points: ArrayLike, mapping: NDArray[np.floating]) -> NDArray[np.float64]:
    mapped = np.asarray(points, float) @ mapping[:, :2].T + mapping[:, 2]
    return np.asarray(mapped[..., :2] / mapped[..., 2:])


def bucket(ratio: float, size: int) -> tuple[int, int]:
    """Width and height in steps of 8 px, with about `size` squared pixels and the proportions given."""
    if ratio < 1:
        return bucket(1 / ratio, size)[::-1]
    ideal = round(size / ratio**0.5 / _SIZE_STEP)
    shapes = [(round(ratio * steps) * _SIZE_STEP, steps * _SIZE_STEP) for steps in range(max(1, ideal - 1), ideal + 2)]
    return min(shapes, key=lambda wh: 8 * abs(np.log(wh[0] / wh[1] / ratio)) + abs(np.log(wh[0] * wh[1] / size**2)))


def overlap(first: ArrayLike, second: ArrayLike) -> float:
    """Intersection over union of two convex outlines."""
    one, other = (cv2.convexHull(np.asarray(points, np.float32).reshape(-1, 2)) for points in (first, second))
    shared = cv2.intersectConvexConvex(one, other)[0]
    return float(shared / max(cv2.contourArea(one) + cv2.contourArea(other) - shared, 1e-9))


def enclosing(points: ArrayLike) -> Quad | None:
    """The least quadrilateral around an outline, if that has four corners or more."""
    hull = cv2.convexHull(np.asarray(points, np.float32).reshape(-1, 2))
    if len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull, 4, ensure_convex=True)
    return ordered(corners) if corners.size == 8 else None
