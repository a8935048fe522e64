"""Whether a photo shows a patterned wall, and its lattice: on the joints or, if they do not show, on the pattern."""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np
from scipy.spatial import KDTree

from azulejo.files.masks import Mask
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.lattice import Array, Lattice
from azulejo.walls.elevation import Elevation
from azulejo.walls.repetition import lattice_by_repetition
from azulejo.walls.search import WALL_SIDE, find_lattice
from azulejo.walls.views import likely_views
from azulejo.walls.wall import Wall, wall_on

# A patterned wall has at least so many cells with copies, and more if no joints vouch for them.
_LEAST_JOINTED, _LEAST_UNJOINTED = 3, 12
_FAINT_JOINTS, _MODULE = 0.12, 5
_FLOOD_SIDE = 256
# A picture of this side or less is one tile, as `azulejo align` cuts them.
_ONE_TILE = 256


@dataclass(frozen=True)
class Survey:
    """A wall, with the reduced photo in which it was found."""

    picture: Picture
    wall: Wall
    # Of the whole photo's pixels in one of `picture`'s, in x and in y.
    scale: Array
    # Whether its cells are tiles. If not, they are the pattern's periods.
    on_joints: bool

    @property
    def in_photo(self) -> Lattice:
        return self.wall.lattice.in_photo_scaled_by(self.scale)

    def surrounds(self, lost: Mask) -> bool:
        """Whether the pattern is all around this loss, which it is not in the picture on a panel."""
        places = np.array([cell.place for cell in self.wall.cells]) + 0.5
        distances = KDTree(self.in_photo.to_wall(np.argwhere(lost)[:: lost.sum() // 2000 + 1, ::-1])).query(places)[0]
        near = (distances > 0.5) & (distances < max(2, np.sort(distances)[:12].max()) + 1e-6)
        return bool(sum(cell.is_pattern for cell in compress(self.wall.cells, near)) >= 0.3 * near.sum())

    def elevation(self, lost: Mask) -> Elevation:
        """`lost` is a mask of the whole photo."""
        return Elevation.of(self.picture, _reduced(lost, self.picture), self.wall.lattice)


def wall_around(photo: Picture, lost: Mask) -> Survey | None:
    """The patterned wall that this loss lies in, if there is one; with nothing lost, any that the photo shows."""
    found = _surveyed(photo, lost) if max(lost.shape) > _ONE_TILE else None
    return found if found and (not lost.any() or found.surrounds(lost)) else None


def _surveyed(photo: Picture, lost: Mask) -> Survey | None:
    full = photo.shape[1], photo.shape[0]
    size = warp.within(full, WALL_SIDE)
    picture = warp.resize(photo, size)
    picture = flooded(picture, _reduced(lost, picture))
    walls = []
    if (fit := find_lattice(picture)) and fit.strength > _FAINT_JOINTS:
        walls.append((wall_on(picture, fit.lattice, fit.joints), True))
    if not any(_patterned_area(wall, True) > 0.1 * np.prod(size) for wall, _ in walls):
        lattices = (lattice_by_repetition(picture, view) for view in likely_views(picture)[:2])
        walls += [(wall_on(picture, lattice, None), False) for lattice in lattices if lattice]
    best = max(walls, key=lambda one: _patterned_area(*one) * (2 if one[1] else 1), default=None)
    if not (best and _patterned_area(*best)):
        return None
    # Four tiles that fill the picture are one module, which is restored as a tile is.
    shown = np.prod(size) / np.mean([quads.area(cell.outline) for cell in best[0].cells])
    return Survey(picture, best[0], np.divide(full, size), best[1]) if shown > _MODULE else None


def _reduced(lost: Mask, like: Picture) -> Mask:
    return warp.resize(lost.astype(np.uint8) * 255, (like.shape[1], like.shape[0])) > 0


def _patterned_area(wall: Wall, on_joints: bool) -> float:
    """0 for too few cells, or for a single row of them."""
    patterned = np.array([cell.place for cell in wall.cells if cell.is_pattern])
    if len(patterned) < (_LEAST_JOINTED if on_joints else _LEAST_UNJOINTED) or not np.ptp(patterned, axis=0).all():
        return 0.0
    return sum(quads.area(cell.outline) for cell in wall.cells if cell.is_pattern)


def flooded(picture: Picture, lost: Mask) -> Picture:
    """With the colours around its losses run smoothly into them."""
    if not lost.any():
        return picture
    size = quads.bucket(lost.shape[1] / lost.shape[0], _FLOOD_SIDE)
    gone = cv2.dilate(warp.resize(lost.astype(np.uint8) * 255, size), np.ones((3, 3)))
    smooth = cv2.GaussianBlur(cv2.inpaint(warp.resize(picture, size), gone, 5, cv2.INPAINT_TELEA), (0, 0), 2)
    return np.where(lost[..., None], cv2.resize(smooth, lost.shape[::-1]), picture)
