"""Deciding what a photo shows: a wall, objects on a background, one tile or panel that fills it, or nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.collection.align import Photo
from azulejo.collection.finding.found import CONFIDENT, DOUBTFUL, Found
from azulejo.collection.finding.objects import find_objects, is_blank, ornament, stand_alone
from azulejo.collection.finding.sight import Impression, Sight
from azulejo.collection.finding.wall import cells_of
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.shape import aspect
from azulejo.walls.search import WALL_SIDE, find_lattice
from azulejo.walls.wall import wall_on

_WORKING_SIDE = 900
_MIN_SIDE = 48
# In the photo's own pixels. A smaller cell of a wall is too small to learn from.
_LEAST_CELL = 32
_MIN_CELLS, _DOUBTFUL_CELLS, _OBJECTS = 3, 12, 8
# The likeness from which an outlined crop is a tile: just under that of the least like in `benchmarks/finding.py`.
# More is asked without an outline. And the likeness from which one patch is glaze.
_OUTLINED, _UNOUTLINED, _GLAZE = 0.62, 0.65, 0.5
# Any lettering, a museum's label too, is this much like a painted sign.
_LETTERING = 0.08
# The share of a photo's painted glaze that may lie outside its objects before they are mere parts of a picture.
_LEFT_OVER = 0.25
# A stretch of pattern with less glaze than this is partly covered.
_BARE = 0.9
_SNAP = 0.06


def find_in(photo: Photo, sight: Sight) -> list[Found]:
    """The tiles in a photo, the surest first. The last resort is the whole photo, as a doubtful result."""
    return _found_at(photo.size, partial(photo.cut, quads.rectangle(*photo.size)), sight)


def find_tiles(picture: Picture, sight: Sight) -> list[Found]:
    """The same for a photo in memory."""
    return _found_at((picture.shape[1], picture.shape[0]), partial(warp.resize, picture), sight)


def _found_at(full: tuple[int, int], reduced: Callable[[tuple[int, int]], Picture], sight: Sight) -> list[Found]:
    size, finer = warp.within(full, _WORKING_SIDE), warp.within(full, WALL_SIDE)

    def cells() -> list[Found]:
        fit = find_lattice(picture := reduced(finer))
        found = cells_of(wall_on(picture, fit.lattice, fit.joints), np.divide(full, finer)) if fit else []
        return [replace(one, quad=one.quad * size / full) for one in found]

    found = [
        replace(one, quad=np.clip(one.quad * full / size, 0, full)) for one in _found_in(reduced(size), sight, cells)
    ]
    small = [one for one in found if one.kind == "wall" and quads.sides(one.quad).min() < _LEAST_CELL]
    others = [one for one in found if not any(one is cell for cell in small)]
    return others + [replace(one, confidence=min(one.confidence, DOUBTFUL)) for one in small[:_DOUBTFUL_CELLS]]


def _found_in(picture: Picture, sight: Sight, wall_cells: Callable[[], list[Found]]) -> list[Found]:
    frame = quads.rectangle(*picture.shape[1::-1])
    if min(picture.shape[:2]) < _MIN_SIDE:
        return [Found(frame, 0.0, "whole")]
    photo = sight(picture)
    judged = partial(_judged, picture, photo, sight)
    cells = wall_cells() if (photo.patches > _GLAZE).mean() > 0.02 else []
    sure_cells = [cell for cell in cells if cell.confidence >= CONFIDENT]
    # A wall of many small tiles is blank in a thumbnail too.
    if len(sure_cells) < _MIN_CELLS and is_blank(picture):
        return [Found(frame, 0.0, "whole")]
    objects = [judged(Found(quad, confidence, "object")) for quad, confidence in find_objects(picture)[:_OBJECTS]]
    tiles = [one for one in objects if one.confidence >= CONFIDENT]
    glaze = ornament(picture) & (cv2.resize(photo.patches, picture.shape[1::-1]) > _GLAZE)
    # Cameras take no square photos. A rosette on a plain ground looks like an object, but has more around it.
    cropped = _is_square(frame) and not (tiles and stand_alone(picture, [one.quad for one in tiles]))
    tiles = [] if cropped or _left_over(glaze, tiles) > _LEFT_OVER else tiles
    single = Found(frame, 1, "whole") if cropped else max(tiles, key=lambda one: quads.area(one.quad), default=None)
    if cropped and len(sure_cells) > _MIN_CELLS and len({cell.design for cell in sure_cells}) > 0.7 * len(sure_cells):
        return [Found(frame, DOUBTFUL, "collage")]
    if _is_wall(sure_cells, len(cells), photo) and not (single and _is_one_tile(single, sure_cells)):
        # From afar a wall is a mere texture to the encoder, so it may also judge the best cell with its neighbours.
        best = sure_cells[0].quad
        nearby = quads.box_around(np.clip(best + 2 * (best - best.mean(axis=0)), 0, frame[2]))
        views = (quads.box_around(np.concatenate([cell.quad for cell in sure_cells])), nearby)
        if any(judged(Found(view, 1, "wall")).confidence >= CONFIDENT for view in views):
            return cells
    if tiles:
        return sorted(objects, key=lambda one: -one.confidence)
    whole = judged(Found(frame if cropped else _extent(glaze, frame), 1, "whole"))
    # On a pattern whose joints are unclear, the cells may still be right.
    unsure = (
        cells[:_DOUBTFUL_CELLS] if whole.motif == "pattern" and whole.confidence >= DOUBTFUL and not cropped else []
    )
    return [whole, *(replace(cell, confidence=min(cell.confidence, DOUBTFUL)) for cell in unsure)]


def _judged(picture: Picture, photo: Impression, sight: Sight, found: Found) -> Found:
    """With its motif, and no more confidence than the encoder has in it."""
    frame = quads.rectangle(*picture.shape[1::-1])
    seen = photo if np.array_equal(found.quad, frame) else sight(_crop(picture, found.quad))
    # Joints vouch for a wall, and so does an outline, unless it has no room around it to stand out from.
    if found.kind == "wall" or (found.kind == "object" and quads.area(found.quad) < 0.8 * quads.area(frame)):
        margin = seen.likeness - _OUTLINED
    else:
        # The part most like glaze was picked out, which flatters it. So the photo counts too.
        margin = (seen.likeness + photo.likeness) / 2 - _UNOUTLINED
    confidence = min(found.confidence, max(0, CONFIDENT + 2.5 * (margin - _LETTERING * (seen.motif == "sign"))))
    is_stretch = found.kind == "whole" and seen.motif == "pattern" and not _is_square(frame)
    # A chequered wall is like a graphic, but has shown its joints.
    if (is_stretch and (seen.patches > _GLAZE).mean() < _BARE) or (seen.is_foil and found.kind != "wall"):
        confidence = min(confidence, DOUBTFUL)
    return replace(found, confidence=confidence, motif=seen.motif)


def _crop(picture: Picture, quad: quads.Quad) -> Picture:
    return warp.rectify(picture, quad, quads.bucket(aspect(quad, (picture.shape[1], picture.shape[0])), 224))


def _is_square(quad: quads.Quad) -> bool:
    width, height = quads.sides(quad)[:2]
    return quads.counts_as_square(width / height)


def _is_wall(sure_cells: list[Found], cell_count: int, photo: Impression) -> bool:
    """A panel has like cells too, but only along its border or here and there; and letters resemble each other."""
    if len(sure_cells) < _MIN_CELLS or photo.motif == "sign":
        return False
    hull = cv2.contourArea(cv2.convexHull(np.concatenate([cell.quad for cell in sure_cells]).astype(np.float32)))
    solid = sum(quads.area(cell.quad) for cell in sure_cells) > 0.6 * hull and 2 * len(sure_cells) > cell_count
    return solid or photo.motif == "pattern"


def _is_one_tile(outer: Found, cells: list[Found]) -> bool:
    """Whether the cells are only the parts of one ornament, on one tile or painted across many."""
    outline = outer.quad.astype(np.float32)
    inside = [cell.quad for cell in cells if cv2.pointPolygonTest(outline, cell.quad.mean(0), False) > 0]
    if len(inside) < _MIN_CELLS:
        return True
    # Such an ornament never comes again, and has each part once for each of its symmetries.
    copies = Counter(cell.design for cell in cells).values()
    if not any(cell.repeat for cell in cells) and 4 <= max(copies) <= 8 < len(inside):
        return True
    filled = sum(map(quads.area, inside)) > 0.65 * quads.area(outer.quad)
    return len(inside) <= 9 and not filled


def _left_over(glaze: NDArray[np.bool_], objects: list[Found]) -> float:
    covered = np.zeros(glaze.shape, np.uint8)
    for one in objects:
        # Its own edge is a stroke too.
        cv2.fillConvexPoly(covered, np.rint(one.quad + 0.05 * (one.quad - one.quad.mean(0))).astype(np.int32), 1)
    # The floor keeps the dust around a sparsely painted tile from counting.
    return float(glaze[covered == 0].sum() / max(glaze.sum(), 0.1 * glaze.size))


def _extent(glaze: NDArray[np.bool_], frame: quads.Quad) -> quads.Quad:
    """The upright box around nearly all of the painted glaze. A side near the photo's edge goes out to it."""
    if glaze.mean() < 0.01:
        return frame
    size = frame[2]
    first, last = np.quantile(np.argwhere(glaze)[:, ::-1], [0.005, 0.995], axis=0) + np.outer([-0.02, 0.02], size)
    box = quads.box_around(
        np.array([np.where(first < _SNAP * size, 0, first), np.where(last > (1 - _SNAP) * size, size, last)])
    )
    return frame if quads.flaw(box) else box
