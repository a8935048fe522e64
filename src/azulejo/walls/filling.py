"""Filling a wall's losses, cell by cell, from the cells that vote for each."""

from dataclasses import dataclass

import cv2
import numpy as np

from azulejo.files.masks import Mask
from azulejo.geometry.lattice import Array, Lattice
from azulejo.geometry.registration import Field, local_mean
from azulejo.geometry.square import matrix, move
from azulejo.walls.elevation import Elevation
from azulejo.walls.survey import Survey
from azulejo.walls.vote import Vote, vote
from azulejo.walls.voters import GUESS, Electorate, Voter

# Below this likeness, a cell is not even a guess. With less agreement, the voters show different things.
_UNLIKE, _DIVIDED = 0.2, 0.65
# A copy that is enlarged more than this is stretched.
_STRETCH = 1.6
# So much of its neighbours is voted on with a cell, as they show where it lay.
_MARGIN = 0.375
# Neighbouring cells fade into each other over this share of a side, by whether a joint hides the change.
_OVERLAP = {True: 0.03, False: 0.25}


@dataclass(frozen=True)
class Filling:
    # For each lost pixel, in the order of `np.nonzero`: its colour, if anything is like it, and whether that is a copy.
    colours: Field
    filled: Mask
    copied: Mask
    # By the number of each cell that was filled, among the elevation's places.
    voters: dict[int, list[Voter]]


def fill(colours: Field, lost: Mask, found: Survey, elevation: Elevation) -> Filling:
    """Each pixel is read straight from the photo, at its full resolution."""
    electorate, voters = Electorate(elevation, found.wall), {}
    in_photo, overlap = found.in_photo, _OVERLAP[found.on_joints]
    on_wall = in_photo.to_wall(np.argwhere(lost)[:, ::-1] + 0.5).astype(np.float32)
    sums, (weights, copied) = np.zeros((len(on_wall), 3), np.float32), np.zeros((2, len(on_wall)), np.float32)
    by_column = np.argsort(on_wall[:, 0])
    columns = on_wall[by_column, 0]
    for cell in np.flatnonzero(electorate.lost.any(axis=(1, 2))).tolist():
        own, place = electorate.voters_for(cell, electorate.lost[cell]), elevation.places[cell]
        near = by_column[slice(*np.searchsorted(columns, place[0] + np.array([-overlap, 1 + overlap])))]
        near = near[np.abs(on_wall[near, 1] - place[1] - 0.5) < 0.5 + overlap]
        if not (own and len(near) and own[0].likeness > _UNLIKE):
            continue
        voters[cell], within = own, on_wall[near] - place - 0.5
        values, shown, is_copy = _filled_cell(colours, in_photo, elevation, cell, own, within)
        weight = shown * ((0.5 + overlap - np.abs(within)) / (2 * overlap)).clip(1e-3, 1).prod(axis=1)
        sums[near] += values * weight[:, None]
        weights[near] += weight
        copied[near] += weight * is_copy
    return Filling(sums / np.maximum(weights, 1e-12)[:, None], weights > 0, copied > 0.5 * weights, voters)


def _filled_cell(
    colours: Field, in_photo: Lattice, elevation: Elevation, cell: int, voters: list[Voter], within: Array
) -> tuple[Field, Mask, Mask]:
    """At points given from the cell's middle: the colours, whether any voter shows them, and which are copies."""
    result, step = _vote_on(elevation, cell, voters)
    on_patch = within * elevation.side + len(step) / 2
    least_likeness = max(GUESS, 0.7 * voters[0].likeness)
    values, guessed = sampled(step, on_patch), np.zeros(len(within), np.float32)
    for voter, flow, share, gain in zip(voters, result.flows, result.shares, result.gains, strict=True):
        if share.max() > 0.005:
            moved = (within + sampled(flow, on_patch) / elevation.side) @ matrix(voter.move)
            read = sampled(colours, in_photo.to_photo(moved + elevation.places[voter.source] + 0.5), True)
            own_share = sampled(share, on_patch)
            values += read * own_share * gain * voter.gain
            guessed += own_share[:, 0] * (voter.enlargement > _STRETCH or voter.likeness < least_likeness)
    return (
        values,
        sampled(result.shown.astype(np.float32), on_patch)[:, 0] > 0.999,
        (guessed < 0.5) & _is_sure(result, elevation, cell),
    )


def _is_sure(result: Vote, elevation: Elevation, cell: int) -> bool:
    """Whether the voters agree with each other, and with what is left of the cell."""
    left, margin = elevation.patch(elevation.known, elevation.places[cell]), (len(result.shown) - elevation.side) // 2
    fits = left.mean() < 0.15 or result.borne_out[margin:-margin, margin:-margin][left].mean() > 0.6
    return bool(fits and result.agreement > _DIVIDED)


def _vote_on(elevation: Elevation, cell: int, voters: list[Voter]) -> tuple[Vote, Field]:
    """On the cell and a margin around it; and what to add to that, so that no step shows at the loss's rim."""
    margin, side = round(_MARGIN * elevation.side), elevation.side
    own, intact = (
        elevation.patch(layer, elevation.places[cell], margin).astype(np.float32)
        for layer in (elevation.pixels, elevation.known)
    )
    copies, known = (
        np.array([move(elevation.patch(layer, elevation.places[one.source], margin), one.move) for one in voters])
        for layer in (elevation.pixels, elevation.known)
    )
    gains, weights = (np.array([getattr(one, name) for one in voters], np.float32) for name in ("gain", "weight"))
    result = vote(copies * gains[:, None, None], known * weights[:, None, None], own, intact, side)
    step, shared = np.zeros_like(own), result.borne_out
    for reach, doubt in ((side / 3, 0.03), (side / 12, 0.15), (1, 0.4)):
        near = cv2.GaussianBlur(shared, (0, 0), reach)[..., None]
        step += local_mean(own - result.colours - step, shared, reach) * near / (near + doubt)
    return result, step


def sampled(layer: Field, points: Array, cubic: bool = False) -> Field:
    """A row of the layer's channels for each point."""
    # OpenCV takes maps of under 32,768 a side, with whole numbers at the pixels' centres.
    rows = np.resize(points.astype(np.float32) - 0.5, (len(points) // 1024 + 1, 1024, 2))
    flag = cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR
    read = cv2.remap(layer, rows, None, flag, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(read, np.float32).reshape(rows.size // 2, -1)[: len(points)]
