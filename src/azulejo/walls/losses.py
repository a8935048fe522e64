"""Proposing a wall's losses: bare patches where its pattern calls for tiles.

A door, a window or a sign is told from a loss as it is coloured, dark, framed or lettered.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from azulejo.files.masks import Mask
from azulejo.geometry.registration import local_mean
from azulejo.walls.survey import Survey
from azulejo.walls.views import View
from azulejo.walls.voters import GUESS, Electorate

# A bare cell has at most this share of the pattern's contrast.
_BARE = 0.4
# In Lab units: the difference between neighbouring cells of one surface.
_ONE_SURFACE = 9
# Mortar has at least this share of the glaze's lightness. Above the glaze's and this, a surface is whitewashed.
_DARKEST, _LIGHTEST = 0.4, 78
# The most of a loss that may be of another colour, as a cable is. Lettering covers more.
_MARKED = 0.05
# The least share of its cells that it fills, and its greatest relief over the pattern's contrast.
_FILLED, _RELIEF = 0.7, 0.14
# The least share of a loss's rim that borders on the pattern. A frame borders on it for a half at most.
_SURROUNDED = 0.58


def propose_wall_losses(found: Survey, shape: tuple[int, ...]) -> Mask:
    """A mask for the whole photo, which has this shape."""
    surfaces = _Surfaces(found, shape)
    losses = [loss for loss in map(surfaces.loss_in, surfaces.patches()) if loss.any()]
    nothing = np.zeros(surfaces.lab.shape[:2], bool)
    if losses:
        due = _where_pattern_is_due(found, surfaces, _in_photo(np.any(losses, axis=0), surfaces, found, shape))
        losses = [loss for loss in losses if due[loss].mean() > 0.5]
    return _in_photo(np.any([nothing, *losses], axis=0), surfaces, found, shape)


class _Surfaces:
    """What covers a wall where its pattern does not. Cells are indexed by row and column of the elevation."""

    def __init__(self, found: Survey, shape: tuple[int, ...]) -> None:
        self.elevation = elevation = found.elevation(np.zeros(shape[:2], bool))
        self.side, rim = elevation.side, elevation.side // 6
        smooth = cv2.GaussianBlur(elevation.pixels, (0, 0), self.side / 40)
        self.lab = cv2.cvtColor(smooth.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        inner = elevation.blocks(self.lab)[:, :, rim:-rim, rim:-rim]
        self.is_pattern, self.is_sound = np.zeros((2, *inner.shape[:2]), bool)
        for cell in found.wall.cells:
            column, row = cell.place - elevation.first
            self.is_pattern[row, column], self.is_sound[row, column] = cell.is_pattern, cell.is_sound
        self.tones, contrast = np.median(inner, axis=(2, 3)), np.linalg.norm(inner.std(axis=(2, 3)), axis=2)
        self.contrast = float(np.median(contrast[self.is_pattern]))
        self.glaze = float(np.quantile(inner[self.is_pattern][..., 0], 0.95))
        self.open = (elevation.blocks(elevation.known).mean(axis=(2, 3)) > 0.9) & ~self.is_pattern
        self.is_bare = self.open & (contrast < _BARE * self.contrast)
        self.surface = self._numbered()

    def pixels_of(self, cells: Mask) -> Mask:
        return cells.repeat(self.side, axis=0).repeat(self.side, axis=1)

    def patches(self) -> list[Mask]:
        """The surfaces that could be mortar."""
        patches = (self.surface == number for number in np.unique(self.surface[self.is_bare]))
        return list(filter(self._is_mortar, patches))

    def _numbered(self) -> NDArray[np.intp]:
        """Connected cells of one colour get one number, from 1."""
        linked = DisjointSet(map(tuple, np.argwhere(self.open).tolist()))
        for row, column in list(linked):
            for other in ((row + 1, column), (row, column + 1)):
                if other in linked and np.linalg.norm(self.tones[row, column] - self.tones[other]) < _ONE_SURFACE:
                    linked.merge((row, column), other)
        numbers = np.zeros(self.open.shape, np.intp)
        for number, cells in enumerate(linked.subsets(), 1):
            numbers[*np.transpose(list(cells))] = number
        return numbers

    def loss_in(self, patch: Mask) -> Mask:
        """The patch's pixels, with those of the broken tiles around it; or none, if it is no loss."""
        beside = ndimage.binary_dilation(patch, np.ones((3, 3))) & ~self.is_sound
        # A surface that runs on beyond the patch, such as a sill, is something else.
        reach = beside & ~(self.open & np.isin(self.surface, self.surface[self.is_bare & ~beside]))
        window = ndimage.find_objects(self.pixels_of(ndimage.binary_dilation(reach)).astype(int))[0]
        tones = np.unique(np.rint(self.tones[reach & self.is_bare] / 4) * 4, axis=0)
        apart = np.min([np.linalg.norm(self.lab[window] - tone, axis=2) for tone in tones], axis=0)
        alike = (apart < max(_ONE_SURFACE, 0.5 * self.contrast)) & (self.pixels_of(reach) & self.elevation.known)[
            window
        ]
        solid = cv2.morphologyEx(alike.astype(np.uint8), cv2.MORPH_OPEN, np.ones((self.side // 4 | 1,) * 2))
        closed = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((self.side | 1,) * 2), borderValue=0)
        loss = np.zeros(self.lab.shape[:2], bool)
        loss[window] = ndimage.binary_fill_holes(closed)
        broken = self.elevation.blocks(loss).mean(axis=(2, 3)) > 0.05
        around = ndimage.binary_dilation(broken) & ~broken
        if not broken.any() or loss[self.pixels_of(patch)].mean() < _FILLED or alike[loss[window]].mean() < 1 - _MARKED:
            return loss & False
        # Carving and panelling have the colour of their ground, but cast shadows.
        inside = cv2.erode(closed, np.ones((self.side // 4 | 1,) * 2)).astype(np.float32)
        lightness = self.lab[window][..., 0]
        relief = local_mean(lightness, inside, self.side / 30) - local_mean(lightness, inside, self.side / 4)
        is_flat = np.square(relief * inside).sum() < (_RELIEF * self.contrast) ** 2 * inside.sum()
        return loss & bool(is_flat and self.is_pattern[around].mean() > _SURROUNDED)

    def _is_mortar(self, patch: Mask) -> bool:
        """Grey or earthen, where glass is blue or dark, and paint has any colour."""
        lightness, red, yellow = np.median(self.tones[patch], axis=0)
        is_earthen = -7 < red < 15 and -6 < yellow < 30
        return bool(is_earthen and _DARKEST * self.glaze < lightness < max(self.glaze, _LIGHTEST))


def _where_pattern_is_due(found: Survey, surfaces: _Surfaces, lost: Mask) -> Mask:
    """Some patterns have plain tiles of their own. Then no ornamented cell has the same surroundings."""
    elevation = found.elevation(lost)
    electorate, due = Electorate(elevation, found.wall), np.zeros_like(surfaces.open)
    cells = tuple((elevation.places - elevation.first).T[::-1])
    is_pattern = surfaces.is_pattern[cells]
    for cell in np.flatnonzero(electorate.lost.any(axis=(1, 2))).tolist():
        voters = electorate.voters_for(cell, electorate.lost[cell])
        balance = sum(one.weight * (1 if is_pattern[one.source] and one.likeness > GUESS else -1) for one in voters)
        due[cells[0][cell], cells[1][cell]] = balance > 0
    return surfaces.pixels_of(due)


def _in_photo(lost: Mask, surfaces: _Surfaces, found: Survey, shape: tuple[int, ...]) -> Mask:
    # With the joints around it, and the shadows of the tiles' edges.
    wider = cv2.dilate(lost.astype(np.uint8) * 255, np.ones((surfaces.side // 10 | 1,) * 2))
    to_photo = found.in_photo.rescaled(1 / surfaces.side, surfaces.elevation.first).mapping
    return View(np.asarray(np.linalg.inv(to_photo), float), (shape[1], shape[0])).of(np.asarray(wider, np.uint8)) > 127
