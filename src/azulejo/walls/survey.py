"""Whether a photo shows a patterned wall, and its lattice: on the joints or, if they do not show, on the pattern."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from azulejo.files.masks import Mask
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.lattice import Array, Lattice, Size
from azulejo.walls.elevation import Elevation
from azulejo.walls.repetition import lattice_by_repetition
from azulejo.walls.search import WALL_SIDE, find_lattice
from azulejo.walls.views import likely_views
from azulejo.walls.voters import Electorate
from azulejo.walls.wall import Wall, wall_on

# A patterned wall has at least so many cells with copies, and more if no joints vouch for them.
_LEAST_JOINTED, _LEAST_UNJOINTED = 3, 8
# A lattice of less strength is not taken to lie on joints.
_FAINT_JOINTS = 0.12
# A picture with room for no more cells than this is one module.
_MODULE = 5
# So many copies of one design make a pattern, even if it never comes again in step.
_MANY = 18
_FLOOD_SIDE, _CELLS_ASKED = 256, 12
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

    def vouches_for(self, lost: Mask) -> bool:
        """Whether other cells look like this loss's surroundings, which they do not in the picture on a panel."""
        electorate = Electorate(self.elevation(lost), self.wall)
        cells = np.flatnonzero(electorate.lost.mean(axis=(1, 2)) > 0.3 * electorate.lost.mean(axis=(1, 2)).max())
        patterned = {cell.place for cell in self.wall.cells if cell.is_pattern}
        vouched = []
        for cell in cells[:: len(cells) // _CELLS_ASKED + 1].tolist():
            voters = electorate.voters_for(cell, electorate.lost[cell])[:1]
            is_pattern = any(tuple(electorate.places[one.source].tolist()) in patterned for one in voters)
            vouched.append(any(one.likeness > (0.3 if is_pattern else 0.6) for one in voters))
        return bool(vouched) and sum(vouched) >= 0.4 * len(vouched)

    def elevation(self, lost: Mask) -> Elevation:
        """`lost` is a mask of the whole photo."""
        return Elevation.of(self.picture, _reduced(lost, self.picture), self.wall.lattice)


def wall_around(photo: Picture, lost: Mask) -> Survey | None:
    """The patterned wall that this loss lies in, if there is one; with nothing lost, any that the photo shows."""
    if max(lost.shape) <= _ONE_TILE:
        return None
    full = photo.shape[1], photo.shape[0]
    picture = warp.resize(photo, size := warp.within(full, WALL_SIDE))
    picture = flooded(picture, _reduced(lost, picture))
    for wall, on_joints in _walls(picture):
        found = Survey(picture, wall, np.divide(full, size), on_joints)
        if _is_patterned(wall, on_joints, size) and (not lost.any() or found.vouches_for(lost)):
            return found
    return None


def _walls(picture: Picture) -> Iterator[tuple[Wall, bool]]:
    if (fit := find_lattice(picture)) and fit.strength > _FAINT_JOINTS:
        yield wall_on(picture, fit.lattice, fit.joints), True
    for view in likely_views(picture)[:2]:
        if lattice := lattice_by_repetition(picture, view):
            yield wall_on(picture, lattice, None), False


def _reduced(lost: Mask, like: Picture) -> Mask:
    return warp.resize(lost.astype(np.uint8) * 255, (like.shape[1], like.shape[0])) > 0


def _is_patterned(wall: Wall, on_joints: bool, size: Size) -> bool:
    patterned = [cell for cell in wall.cells if cell.is_pattern]
    if len(patterned) < (_LEAST_JOINTED if on_joints else _LEAST_UNJOINTED):
        return False
    # In a painted scene, too, a few cells are alike here and there.
    if not wall.repeat and max(Counter(cell.match.design for cell in patterned).values()) < min(
        _MANY, len(wall.cells) / 3
    ):
        return False
    # Four tiles that fill the picture are one module, which is restored as a tile is.
    return bool(np.prod(size) > _MODULE * np.mean([quads.area(cell.outline) for cell in patterned]))


def flooded(picture: Picture, lost: Mask) -> Picture:
    """With the colours around its losses run smoothly into them."""
    if not lost.any():
        return picture
    size = quads.bucket(lost.shape[1] / lost.shape[0], _FLOOD_SIDE)
    gone = cv2.dilate(warp.resize(lost.astype(np.uint8) * 255, size), np.ones((3, 3)))
    smooth = cv2.GaussianBlur(cv2.inpaint(warp.resize(picture, size), gone, 5, cv2.INPAINT_TELEA), (0, 0), 2)
    return np.where(lost[..., None], cv2.resize(smooth, lost.shape[::-1]), picture)
