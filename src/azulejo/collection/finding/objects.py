"""Tiles and panels that stand against a background."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from azulejo.files.png import Picture
from azulejo.geometry import quads, warp

_MIN_AREA = 0.025
_SAMPLES = 64
_BAND = 6
_STRAIGHT = 0.5


def find_objects(picture: Picture) -> list[tuple[quads.Quad, float]]:
    """Outlines that do not overlap, with a confidence from 0 to 1, the surest first.

    One with a side that follows no edge, such as a panel with a crest, becomes the upright box around it.
    """
    lab = _lab(picture)
    busy = _busyness(lab)
    rough: list[quads.Quad] = []
    for quad in _blobs(lab, busy):
        if all(quads.overlap(quad, other) < 0.96 for other in rough):
            rough.append(quad)
    scored = [
        (quad if min(supports) > _STRAIGHT else quads.box_around(quad), _confidence(lab, busy, quad, supports))
        for quad, supports in (_fitted(lab, quad) for quad in rough)
        if not quads.flaw(quad)
    ]
    kept: list[tuple[quads.Quad, float]] = []
    # Of a frame and what it frames, the outer one is the object.
    for quad, confidence in sorted(scored, key=lambda entry: -(entry[1] ** 2) * quads.area(entry[0]) ** 0.5):
        if confidence > 0.3 and all(quads.overlap(quad, other) < 0.02 for other, _ in kept):
            kept.append((quad, confidence))
    return sorted(kept, key=lambda entry: -entry[1])


def stand_alone(picture: Picture, outlines: list[quads.Quad]) -> bool:
    """Whether nothing is painted outside these outlines."""
    covered = cv2.fillPoly(
        np.zeros(picture.shape[:2], np.uint8), [np.rint(quad).astype(np.int32) for quad in outlines], 1
    )
    outside = cv2.dilate(covered, np.ones((2 * _BAND + 1,) * 2)) == 0
    busy = _busyness(_lab(picture))
    return bool(outside.any() and (busy[outside] > 0.5 * np.quantile(busy[covered > 0], 0.9)).mean() < 0.02)


def ornament(picture: Picture) -> NDArray[np.bool_]:
    """Where there are strokes, or anything else that is not plain."""
    return np.asarray(_busyness(_lab(picture)) > 1.5)


def is_blank(picture: Picture) -> bool:
    """Ornament still shows in a thumbnail. Mere grain, which the encoder can take for glaze, does not."""
    return bool(np.quantile(_busyness(_lab(warp.resize(picture, (48, 48)))), 0.99) < 4)


def _lab(picture: Picture) -> NDArray[np.float32]:
    return np.asarray(
        cv2.GaussianBlur(cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), (0, 0), 0.8), np.float32
    )


def _busyness(lab: NDArray[np.float32]) -> NDArray[np.float32]:
    """The colour gradient, in Lab units per pixel."""
    return np.asarray(np.hypot(*(np.linalg.norm(cv2.Sobel(lab, -1, *order), axis=2) / 8 for order in ((1, 0), (0, 1)))))


def _blobs(lab: NDArray[np.float32], busy: NDArray[np.float32]) -> Iterator[quads.Quad]:
    """Four-sided regions that differ from the photo's rim in colour or are enclosed by edges, at several thresholds."""
    height, width = busy.shape
    foreign = lab - _background(lab)
    maps = (
        (np.linalg.norm(foreign, axis=2), (6, 10, 16, 25, 38)),
        (np.linalg.norm(foreign[..., 1:], axis=2), (6, 12, 20)),
        (busy, (1, 2, 4, 7)),
    )
    masks = (values > level for values, levels in maps for level in levels)
    for mask in masks:
        filled = ndimage.binary_fill_holes(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5))))
        solid = cv2.morphologyEx(filled.astype(np.uint8), cv2.MORPH_OPEN, np.ones((11, 11)))
        for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            area = cv2.contourArea(contour)
            quad = quads.enclosing(contour + 0.5) if _MIN_AREA < area / (height * width) < 0.95 else None
            if quad is not None and area > 0.8 * quads.area(quad) and not quads.flaw(quad):
                yield quad


def _background(lab: NDArray[np.float32]) -> NDArray[np.float32]:
    """A quadratic surface through the photo's rim, which follows uneven light."""
    ys, xs = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in lab.shape[:2]), indexing="ij")
    terms = np.dstack([np.ones_like(xs), xs, ys, xs * ys, xs**2, ys**2])
    rim = np.maximum(np.abs(xs), np.abs(ys)) > 0.94
    inputs, colours = terms[rim][::7], lab[rim][::7]
    misfit = np.linalg.norm(colours - np.median(colours, axis=0), axis=1)
    for _ in range(3):
        kept = misfit <= np.quantile(misfit, 0.7)
        surface = np.linalg.lstsq(inputs[kept], colours[kept], rcond=0.02)[0]
        misfit = np.linalg.norm(colours - inputs @ surface, axis=1)
    return np.asarray(terms @ surface, np.float32)


def _across(
    values: NDArray[np.float32], start: quads.Quad, end: quads.Quad, offsets: quads.Quad
) -> tuple[NDArray[np.float32], quads.Quad]:
    """Samples on a strip along one side, as (place along it, offset outwards), and where they were taken."""
    outwards = np.array([end[1] - start[1], start[0] - end[0]]) / np.linalg.norm(end - start)
    points = start + np.linspace(0.06, 0.94, _SAMPLES)[:, None, None] * (end - start) + offsets[:, None] * outwards
    xs, ys = np.moveaxis(points.astype(np.float32) - 0.5, 2, 0)
    return np.asarray(cv2.remap(values, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32), points


def _fitted(lab: NDArray[np.float32], quad: quads.Quad) -> tuple[quads.Quad, list[float]]:
    """Each side moved to the outermost straight edge near it, and how much of each has such an edge."""
    reach = max(_BAND, round(0.03 * quads.sides(quad).mean()))
    offsets, along = np.arange(-reach, reach + 0.1, 0.5), np.linspace(0, 1, _SAMPLES)
    starts, ends = (ends.ravel() for ends in np.indices((len(offsets),) * 2))
    paths = np.rint(starts[:, None] + (ends - starts)[:, None] * along).astype(int)
    lines, supports = [], []
    for start, end in zip(quad, np.roll(quad, -1, axis=0), strict=True):
        strip, points = _across(lab, start, end, offsets)
        steps = np.linalg.norm(np.gradient(strip, 0.5, axis=1), axis=2)
        scores = np.sqrt(steps)[np.arange(_SAMPLES), paths].mean(axis=1)
        # Among edges that are nearly as good the outer one wins: the others are the tile's own border.
        best = np.argmax(scores * (1 + 0.15 * (starts + ends) / len(offsets)))
        close = (np.abs(starts - starts[best]) <= 2) & (np.abs(ends - ends[best]) <= 2)
        path = paths[np.argmax(scores * close)]
        lines.append(np.cross([*points[0, path[0]], 1], [*points[-1, path[-1]], 1]))
        nearby = ndimage.maximum_filter1d(steps, 9, axis=1)[np.arange(_SAMPLES), path]
        supports.append((nearby > np.maximum(1.0, 2 * np.quantile(steps, 0.3))).mean())
    corners = np.cross(np.roll(lines, 1, axis=0), lines)
    return quads.ordered(corners[:, :2] / corners[:, 2:]), supports


def _confidence(lab: NDArray[np.float32], busy: NDArray[np.float32], quad: quads.Quad, supports: list[float]) -> float:
    """High for straight edges all round, with ornament inside them and calm outside."""
    size = np.array(lab.shape[1::-1])
    if (quad < -0.07 * size).any() or (quad > 1.07 * size).any():
        return 0.0
    # A band that runs out of the photo at both ends is part of a wall.
    if ((np.sort(quad, axis=0)[1] < 0.02 * size) & (np.sort(quad, axis=0)[2] > 0.98 * size)).any():
        return 0.0
    inside = cv2.fillConvexPoly(np.zeros(busy.shape, np.uint8), np.rint(quad).astype(np.int32), 1)
    depth, distance = (cv2.distanceTransform(mask, cv2.DIST_L2, 3) for mask in (inside, 1 - inside))
    within, around = depth > _BAND, (distance > _BAND) & (distance < 0.3 * quads.sides(quad).mean())
    if not (within.any() and around.any()):
        return 0.0
    # The upper quantile looks past the plain ground of a sparsely painted tile.
    contrast = 1 - float(np.quantile(busy[around], 0.9) / max(np.quantile(busy[within], 0.9), 1e-3))
    painted = float(np.clip((busy[within] > 1).mean() / 0.05, 0, 1))
    surrounded = min(1, float(around.sum() / within.sum()) / 0.2)
    return float(min(supports) + np.mean(supports)) / 2 * painted * surrounded * float(np.clip(contrast / 0.5, 0, 1))
