"""Finding the lattice of a wall's joints in a photo."""

from dataclasses import dataclass

import numpy as np

from azulejo.files.png import Picture
from azulejo.geometry import quads
from azulejo.geometry.lattice import Array, Lattice, Size
from azulejo.walls.comb import STRAY, cell_edges, enclosure, fitted, in_phase, snapped, strength
from azulejo.walls.joints import Joints, averaged, joint_marks
from azulejo.walls.repetition import lattice_by_repetition
from azulejo.walls.views import View, around, likely_views

# Photos are reduced to this side for the search.
WALL_SIDE = 1600
_VIEWS, _GLANCE_SIDE = 4, 700
# A fit of the first strength ends the search, and one under the second is doubted.
_CLEAR, _FAINT = 0.8, 0.3
# The last look is at cells of this many pixels, if the photo has them.
_LEAST_CELL_SIDE, _CELL_SIDE, _MOST_PIXELS = 45, 110, 1.6e6
# The periods and phases that it tries, in cells.
_COMBS = [(1, 0), (1, 0.5), (1 / 2, 0), (1 / 3, 0), (1 / 4, 0), (2, 0), (2, -1)]
# Most tiles are square, so other proportions count for less.
_OBLONG = 0.85


@dataclass(frozen=True)
class Fit:
    lattice: Lattice
    joints: Joints
    strength: float


def find_lattice(picture: Picture) -> Fit | None:
    """The lattice that lies on the most joints. Whether that is a wall of tiles is for the caller to judge."""
    size = picture.shape[1], picture.shape[0]
    glance, tried = min(1, _GLANCE_SIDE / max(size)), []
    for view in (views := likely_views(picture)[:_VIEWS] or [View(np.eye(3), size)]):
        tried.append((_best_in(picture, view.scaled(glance)), view))
        if _strength(tried[-1][0]) > _CLEAR:
            break
    best, view = max(tried, key=lambda one: _strength(one[0]))
    if _strength(best) < _CLEAR and glance < 0.8:
        # Small tiles show only at the photo's own size, and wide joints only at a lesser one.
        finest = min(1, (_MOST_PIXELS / np.prod(view.size)) ** 0.5)
        best = max(best, *(_best_in(picture, view.scaled(scale)) for scale in (glance / 2, finest)), key=_strength)
    best = best and _looked_at_closely(picture, best.lattice)
    if _strength(best) < _FAINT and (periods := lattice_by_repetition(picture, views[0])):
        # Faint joints lose to a window's bars, unless the pattern says how far apart they are.
        best = max(best, _looked_at_closely(picture, periods, any_phase=True), key=_strength)
    return best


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


def _looked_at_closely(picture: Picture, lattice: Lattice, any_phase: bool = False) -> Fit | None:
    """From straight in front, where it shows whether the lines so far are all of the joints, and nothing else."""
    size, side = (picture.shape[1], picture.shape[0]), quads.sides(lattice.outline((0, 0))).mean()
    view = around(lattice.rescaled(1 / side).mapping, size)
    scale = min(max(1, _LEAST_CELL_SIDE / side), _CELL_SIDE / side, (_MOST_PIXELS / np.prod(view.size)) ** 0.5)
    joints = joint_marks(picture, view.scaled(scale))
    if scale * side > _CELL_SIDE / 2:
        # Wide joints show better from further away.
        joints = averaged(joints, joint_marks(picture, view.scaled(scale / 2)))
    lattice = snapped(in_phase(lattice, joints) if any_phase else lattice, joints)
    across, down = (_comb_scores(lattice, joints, size, axis) for axis in range(2))
    oblong = np.not_equal.outer(*[[period for period, _ in _COMBS]] * 2)
    x, y = np.unravel_index(np.argmax(np.outer(across, down) * np.where(oblong, _OBLONG, 1)), oblong.shape)
    lattice = lattice.rescaled(*np.transpose([_COMBS[x], _COMBS[y]]))
    return _strongest([snapped(lattice, joints)], joints, size)


def _comb_scores(lattice: Lattice, joints: Joints, size: Size, axis: int) -> Array:
    """For each of `_COMBS` along one axis: the joint on its lines beyond chance, over the root of their length."""
    places = lattice.places(size, 0, whole=False)
    first, walled = places.min(axis=0) - 1, np.zeros(np.ptp(places, axis=0) + 3)
    walled[*(places - first).T] = enclosure(cell_edges(lattice, joints, places)[0])

    def along_and_on_wall(points: Array) -> tuple[Array, Array]:
        on_wall = lattice.to_wall(points)
        return on_wall[:, axis], walled[*(on_wall - first).clip(0, np.array(walled.shape) - 1).astype(int).T]

    marks, weights = along_and_on_wall(joints[axis].points)
    anywhere, area = along_and_on_wall(np.random.default_rng(0).random((30_000, 2)) * size)
    weights, area, scores = weights * joints[axis].weights, area / (area.sum() + 1e-9), []
    for period, phase in _COMBS:
        # Finer combs are allowed to stray further for their size.
        stray = STRAY * min(period, 1) ** 0.5
        found, by_chance = (
            np.exp(-((((along - phase + period / 2) % period - period / 2) / stray) ** 2) / 2) @ own
            for along, own in ((marks, weights), (anywhere, area))
        )
        scores.append(max(0, found - by_chance * weights.sum()) / np.sqrt(by_chance / stray + 0.1))
    # The photo's edge hides a joint on it, so of a few cells none can be said to be only a half.
    is_few = len(np.unique(lattice.places(size, 0)[:, axis])) < 4
    return np.array(scores) * [period <= 1 or not is_few for period, _ in _COMBS]
