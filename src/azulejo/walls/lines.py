"""Long straight lines in a photo, and the vanishing points that they run to."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry.lattice import Array

_ANGLES = 540
_ALIGNED = np.radians(9)
_LINES = 120
_CONVERGENT = np.radians(0.6)


@dataclass
class Lines:
    """Rows (cos, sin, -offset) about the photo's centre, strongest first."""

    equations: Array
    strengths: Array


def orientation(picture: Picture, sigma: float = 1.0) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The angle of each pixel's colour gradient, from 0 to pi, and how clearly it has one, from 0 to 1."""
    pixels = picture.astype(np.float32)
    across, down = cv2.Scharr(pixels, -1, 1, 0) / 32, cv2.Scharr(pixels, -1, 0, 1) / 32
    xx, yy, xy = (
        cv2.GaussianBlur(cv2.transform(product, np.ones((1, 3))), (0, 0), sigma)
        for product in (across * across, down * down, across * down)
    )
    strength, doubled = cv2.cartToPolar(xx - yy, 2 * xy)
    return np.asarray(doubled / 2, np.float32), np.asarray(strength / (xx + yy + 3), np.float32)


def find_lines(picture: Picture) -> Lines:
    """A Hough transform that counts pixels along a line, not contrast: a faint joint beats a bold short stroke."""
    angles, clarity = orientation(picture)
    rows, columns = np.nonzero(clarity > 0.3)
    order = np.argsort(angles[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    sorted_angles = np.concatenate([angles[rows, columns] + turn for turn in (-np.pi, 0, np.pi)])
    xs, ys = (
        np.tile(along + 0.5 - side / 2, 3).astype(np.float32)
        for along, side in ((columns, picture.shape[1]), (rows, picture.shape[0]))
    )
    weights, reach = np.tile(clarity[rows, columns], 3).astype(float), int(np.hypot(*picture.shape[:2]) / 2) + 2
    thetas = np.arange(_ANGLES) * np.pi / _ANGLES
    votes = np.zeros((_ANGLES, 2 * reach + 1))
    spans = np.searchsorted(sorted_angles, thetas[:, None] + [-_ALIGNED, _ALIGNED])
    for at, theta in enumerate(thetas):
        near = slice(*spans[at])
        offsets = xs[near] * np.float32(np.cos(theta)) + ys[near] * np.float32(np.sin(theta)) + np.float32(reach + 0.5)
        votes[at] = np.bincount(offsets.astype(np.intp), weights[near], 2 * reach + 1)
    usual = cv2.GaussianBlur(votes, (0, 0), sigmaX=16, sigmaY=0.1)
    excess = (cv2.GaussianBlur(votes, (0, 0), sigmaX=1.2, sigmaY=0.1) - usual) / np.sqrt(usual + 20)
    # The angles wrap around, with the offsets reversed.
    wrapped = np.vstack([excess[-8:, ::-1], excess, excess[:8, ::-1]])
    turns, places = np.nonzero((excess >= cv2.dilate(wrapped, np.ones((17, 13)))[8:-8]) & (excess > 1))
    best = np.argsort(-excess[turns, places], kind="stable")[:_LINES]
    turns, places = turns[best], places[best]
    return Lines(np.column_stack([np.cos(thetas[turns]), np.sin(thetas[turns]), reach - places]), excess[turns, places])


def vanishing_points(lines: Lines, radius: float, count: int = 4) -> list[Array]:
    """Homogeneous points beyond `radius` from the centre, each with the most lines of those left."""
    scale = np.array([1, 1, 1 / radius])
    equations, strengths = lines.equations * scale, lines.strengths.copy()
    pairs = np.array(list(combinations(range(min(len(equations), 60)), 2)), int).reshape(-1, 2)
    points = np.cross(equations[pairs[:, 0]], equations[pairs[:, 1]])
    points = points[np.hypot(points[:, 0], points[:, 1]) > np.abs(points[:, 2]) + 1e-6]
    feet = -equations[:, :2] * equations[:, 2:]
    misses = np.abs(points @ equations.T) / np.linalg.norm(
        points[:, None, :2] - points[:, None, 2:] * feet, axis=2
    ).clip(1e-9)
    support = np.maximum(1 - (misses / _CONVERGENT) ** 2, 0)
    found: list[Array] = []
    while len(points) and len(found) < count:
        best = int(np.argmax(support @ strengths**2))
        weights = support[best] * strengths
        if np.count_nonzero(weights) < 2:
            break
        found.append(np.linalg.svd(equations * weights[:, None], full_matrices=False)[2][-1] * scale)
        strengths[misses[best] < 4 * _CONVERGENT] = 0
    return found
