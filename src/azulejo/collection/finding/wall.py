"""The cells of a wall, and how sure each is to be a tile of a pattern."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from azulejo.collection.finding.found import CONFIDENT, DOUBTFUL, Found
from azulejo.collection.finding.grid import find_grid
from azulejo.walls.lines import find_lines
from azulejo.collection.merit import sharpness
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.square import MOVES, move

_CLEAR_GRID = 5.0
_SAME_CELL = 0.65
# Shares of the sharpness of a wall's sharpest cells, and of the count of its commonest design.
_IN_FOCUS, _STRAY = 0.7, 0.1


def wall_cells(picture: Picture) -> list[Found]:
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
        focus, copies = np.array([sharpness(crop) for crop in crops]), np.bincount(designs)[designs]
        odd = (focus < _IN_FOCUS * np.quantile(focus[sure], 0.9)) | (copies < _STRAY * copies[sure].max())
        confidences[odd] = np.minimum(confidences[odd], DOUBTFUL)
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


def _likeness(crops: list[Picture]) -> NDArray[np.float32]:
    """The correlation of each two cells under their best move; on the diagonal, a cell's with itself moved."""
    units = [band / (np.linalg.norm(band) + 1e-3) for band in map(_ornament, crops)]
    moved = np.array([[move(unit, name).ravel() for unit in units] for name in MOVES])
    scores = moved @ moved[0].T
    np.fill_diagonal(scores[0], 0)
    return np.asarray(scores.max(axis=0))
