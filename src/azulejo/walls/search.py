"""Finding the lattice of a wall's joints in a photo."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from azulejo.files.png import Picture
from azulejo.geometry import quads
from azulejo.geometry.lattice import Lattice, Size
from azulejo.walls.comb import STRAY, Joints, fitted, snapped, strength
from azulejo.walls.joints import joint_marks
from azulejo.walls.views import View, around, likely_views

# Photos are reduced to this side for the search.
WORKING_SIDE = 1600
_VIEWS, _GLANCE_SIDE = 4, 700
# A fit of this strength ends the search.
_CLEAR = 0.8
# The last look is at cells of this many pixels, if the photo has them.
_CELL_SIDE, _MOST_PIXELS = 100, 1.3e6


@dataclass(frozen=True)
class Fit:
    lattice: Lattice
    joints: Joints
    strength: float


def find_lattice(picture: Picture) -> Fit | None:
    """The lattice that lies on the most joints. Whether that is a wall of tiles is for the caller to judge."""
    size = picture.shape[1], picture.shape[0]
    glance, tried = min(1, _GLANCE_SIDE / max(size)), []
    for view in likely_views(picture)[:_VIEWS] or [View(np.eye(3), size)]:
        tried.append((_best_in(picture, view.scaled(glance)), view))
        if _strength(tried[-1][0]) > _CLEAR:
            break
    best, view = max(tried, key=lambda one: _strength(one[0]))
    if _strength(best) < _CLEAR and glance < 0.8:
        # Small tiles show only at the photo's own size, and wide joints only at a lesser one.
        finest = min(1, (_MOST_PIXELS / np.prod(view.size)) ** 0.5)
        best = max(best, *(_best_in(picture, view.scaled(scale)) for scale in (glance / 2, finest)), key=_strength)
    return best and _looked_at_closely(picture, best.lattice)


def _strength(fit: Fit | None) -> float:
    return fit.strength if fit else 0.0


def _best_in(picture: Picture, view: View) -> Fit | None:
    size, joints = (picture.shape[1], picture.shape[0]), joint_marks(picture, view)
    return _strongest(fitted(joints, view), joints, size)


def _strongest(lattices: list[Lattice], joints: Joints, size: Size) -> Fit | None:
    fits = [Fit(one, joints, strength(one, joints, size)) for one in lattices if _is_plausible(one, size)]
    return max((fit for fit in fits if fit.strength > 0), key=_strength, default=None)


def _is_plausible(lattice: Lattice, size: Size) -> bool:
    cell = lattice.outline((0, 0))
    in_sight = ((cell.mean(axis=0) > -0.2 * np.array(size)) & (cell.mean(axis=0) < 1.2 * np.array(size))).all()
    return bool(in_sight and not quads.flaw(cell) and quads.sides(cell).max() < 3 * quads.sides(cell).min())


def _looked_at_closely(picture: Picture, lattice: Lattice) -> Fit | None:
    """From straight in front, where it shows whether the lines so far are all of the joints, and nothing else."""
    size, side = (picture.shape[1], picture.shape[0]), quads.sides(lattice.outline((0, 0))).mean()
    view = around(lattice.rescaled(1 / side).mapping, size)
    joints = joint_marks(picture, view.scaled(min(1, _CELL_SIDE / side, (_MOST_PIXELS / np.prod(view.size)) ** 0.5)))
    lattice = snapped(lattice, joints)
    rivals = [(1.0, shift) for shift in product((0, 0.5), repeat=2)] + [(1 / 2, (0, 0)), (1 / 3, (0, 0))]
    rivals += [(2.0, origin) for origin in product((0, -1), repeat=2)]
    # Large cells would gain from a wider reach in pixels, so the finer ones are allowed some more.
    cell, origin = max(rivals, key=lambda one: strength(lattice.rescaled(*one), joints, size, STRAY / one[0] ** 0.5))
    return _strongest([snapped(lattice.rescaled(cell, origin), joints)], joints, size)
