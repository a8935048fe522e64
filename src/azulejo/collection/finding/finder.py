"""Deciding what a photo shows: objects on a background, a wall, or one cropped tile."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from azulejo.collection.align import Photo
from azulejo.collection.finding.grid import find_grid
from azulejo.collection.finding.lines import find_lines, unbroken
from azulejo.collection.finding.objects import find_objects, stand_alone
from azulejo.files.png import Picture
from azulejo.geometry import quads, tolerant, warp
from azulejo.geometry.square import MOVES, move

# Below this a result is set aside for review.
CONFIDENT = 0.5
_DOUBTFUL = 0.4
_WORKING_SIDE = 900
_MIN_SIDE = 48
_MIN_CELLS = 3
_CLEAR_GRID = 5.0
_SAME_CELL = 0.65
_GLAZE_RANGE = 90
# Shares of the sharpness of a wall's sharpest cells, and of the count of its commonest design.
_IN_FOCUS, _STRAY = 0.7, 0.1


@dataclass(frozen=True)
class Found:
    quad: quads.Quad
    confidence: float
    # "object", "wall" or "whole".
    kind: str
    # Shared by the cells of a wall that show one design.
    design: int = -1


def find_in(photo: Photo) -> list[Found]:
    """The tiles in a photo, the surest first. The last resort is the whole photo, as a doubtful result."""
    scale = min(1, _WORKING_SIDE / max(photo.size))
    size = max(1, round(photo.size[0] * scale)), max(1, round(photo.size[1] * scale))
    picture = photo.cut(quads.rectangle(*photo.size), size)
    return [
        Found(np.clip(one.quad * photo.size / size, 0, photo.size), one.confidence, one.kind, one.design)
        for one in find_tiles(picture)
    ]


def find_tiles(picture: Picture) -> list[Found]:
    frame = quads.rectangle(*picture.shape[1::-1])
    if min(picture.shape[:2]) < _MIN_SIDE:
        return [Found(frame, 0.0, "whole")]
    objects = [Found(quad, confidence, "object") for quad, confidence in find_objects(picture)]
    cells = _wall(picture)
    sure_cells = [cell for cell in cells if cell.confidence >= CONFIDENT]
    sure_objects = [one for one in objects if one.confidence >= CONFIDENT]
    whole = Found(frame, _cropped(picture), "whole")
    if whole.confidence >= CONFIDENT and not (
        sure_objects and stand_alone(picture, [one.quad for one in sure_objects])
    ):
        # A rosette on a plain ground looks like an object, but has more ornament around it.
        return cells if _made_of(picture, whole, sure_cells) else [whole]
    # A stone or a plaque on a tiled wall is not what the photo is of.
    if sure_objects and 4 * _total_area(sure_objects) > _total_area(sure_cells):
        return (
            cells if _made_of(picture, max(sure_objects, key=lambda one: quads.area(one.quad)), sure_cells) else objects
        )
    if len(sure_cells) >= _MIN_CELLS:
        return cells
    return objects or [replace(cell, confidence=min(cell.confidence, _DOUBTFUL)) for cell in cells[:12]] or [whole]


def _total_area(found: list[Found]) -> float:
    return sum(quads.area(one.quad) for one in found)


def _made_of(picture: Picture, outer: Found, cells: list[Found]) -> bool:
    """Whether jointed cells fill most of an outline, which is then a block of tiles and no single one."""
    outline = outer.quad.astype(np.float32)
    inside = [cell.quad for cell in cells if cv2.pointPolygonTest(outline, cell.quad.mean(0), False) > 0]
    filled = len(inside) >= _MIN_CELLS and sum(map(quads.area, inside)) > 0.65 * quads.area(outer.quad)
    return filled and bool(np.quantile(unbroken(picture, inside), 0.3) > 0.5)


def _wall(picture: Picture) -> list[Found]:
    """The cells of the grid of joints that are tiles in their own right."""
    size = picture.shape[1], picture.shape[0]
    grid = find_grid(picture, find_lines(picture))
    outlines = [quads.ordered(quad) for quad in grid.cells(size).values()] if grid else []
    outlines = [
        quad for quad in outlines if not quads.flaw(quad) and quads.sides(quad).max() < 2 * quads.sides(quad).min()
    ]
    if not grid or len(outlines) < 2:
        return []
    crops = [warp.rectify(picture, quad, (64, 64)) for quad in outlines]
    likeness = _likeness(crops)
    designs = connected_components(likeness > _SAME_CELL)[1]
    # A piece of a painted scene, or of the plaster beside the wall, is like neither another cell nor itself turned.
    support = np.clip((likeness.max(axis=1) - 0.35) / 0.45, 0, 1)
    painted = np.array([_painted(crop) for crop in crops])
    confidences = support * painted * np.clip(grid.strength / _CLEAR_GRID - 0.25, 0, 1)
    if (sure := confidences >= CONFIDENT).any():
        # A cell in other colours than the rest is partly covered, or lies beyond the wall.
        colours = np.array([cv2.cvtColor(crop, cv2.COLOR_RGB2Lab).mean((0, 1)) for crop in crops]) * (0.2, 1, 1)
        confidences *= np.clip(1.6 - np.linalg.norm(colours - np.median(colours[sure], axis=0), axis=1) / 9, 0.4, 1)
        # Cells out of focus, and rare strays among one pattern, are mostly on another surface.
        sharpness, copies = np.array([_sharpness(crop) for crop in crops]), np.bincount(designs)[designs]
        odd = (sharpness < _IN_FOCUS * np.quantile(sharpness[sure], 0.9)) | (copies < _STRAY * copies[sure].max())
        confidences[odd] = np.minimum(confidences[odd], _DOUBTFUL)
    cells = [
        Found(quad, float(confidence), "wall", int(design))
        for quad, confidence, design in zip(outlines, confidences, designs, strict=True)
    ]
    centre = np.array(size) / 2
    cells.sort(key=lambda cell: (-round(cell.confidence, 1), float(np.linalg.norm(cell.quad.mean(0) - centre))))
    return [cell for cell in cells if cell.confidence > 0.15]


def _ornament(crop: Picture) -> NDArray[np.float32]:
    """A cell's strokes without its joints, the lighting, or bands that run right across it."""
    grey = cv2.resize(warp.luma(crop)[4:-4, 4:-4].astype(np.float32), (20, 20), interpolation=cv2.INTER_AREA)
    band = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 3)
    return np.asarray(band - band.mean(0) - band.mean(1, keepdims=True) + band.mean(), np.float32)


def _painted(crop: Picture) -> float:
    """1 for ornament all over the cell, and less where it is plain or half covered by something else."""
    strokes = _ornament(crop)
    halves = [half.std() for turned in (strokes, strokes.T) for half in np.split(turned, 2)]
    return float(min(1, strokes.std() / 5) ** 2 * np.clip((min(halves) / (max(halves) + 1e-3) - 0.35) / 0.3, 0, 1))


def _sharpness(crop: Picture) -> float:
    """The contrast of the finest strokes over that of all."""
    grey = warp.luma(crop).astype(np.float32)
    fine, broad = ((grey - cv2.GaussianBlur(grey, (0, 0), sigma)).std() for sigma in (1, 4))
    return float(fine / (broad + 1e-3))


def _likeness(crops: list[Picture]) -> NDArray[np.float32]:
    """The correlation of each two cells under their best move; on the diagonal, a cell's with itself moved."""
    units = [band / (np.linalg.norm(band) + 1e-3) for band in map(_ornament, crops)]
    moved = np.array([[move(unit, name).ravel() for unit in units] for name in MOVES])
    scores = moved @ moved[0].T
    np.fill_diagonal(scores[0], 0)
    return np.asarray(scores.max(axis=0))


def _cropped(picture: Picture) -> float:
    """Cameras take no square photos, so a square one that is painted all over has been cropped."""
    height, width = picture.shape[:2]
    if tolerant.strokes(picture).std() < 3:
        return 0.0
    blocks = warp.luma(warp.resize(picture, (160, 160))).reshape(4, 40, 4, 40)
    # A tile's lightest glaze shows in every part of it, unlike a street's.
    glazed = np.ptp(np.quantile(blocks, 0.9, axis=(1, 3))) < _GLAZE_RANGE
    square = 1 / quads.SQUARE_TOLERANCE < width / height < quads.SQUARE_TOLERANCE
    symmetric = tolerant.settle(tolerant.move_scores(warp.resize(picture, (96, 96))), threshold=0.7) != "none"
    return float(0.05 + 0.3 * square + 0.2 * glazed + 0.2 * symmetric)
