"""What else shows a tile's ornament: its own symmetric counterparts, and its copies, brought into line with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from azulejo.files.masks import Mask
from azulejo.files.png import Picture
from azulejo.geometry import quads, tolerant
from azulejo.geometry.registration import Field, displace, local_mean, register
from azulejo.geometry.square import GROUPS, groups_for, move, needs_square

# Each at the tile's size, with its own losses.
Copies = Sequence[tuple[Picture, Mask]]

_SIDE = 128
# A source is evidence only if, once registered, its strokes correlate this well with the surviving ones.
# More is asked where no label vouches for the symmetry.
_MIN_LIKENESS = {True: 0.4, False: 0.6}
_MAX_SOURCES = 12


@dataclass
class Source:
    pixels: Field
    intact: Field
    # At `_SIDE`: how much to trust it in each place.
    weight: Field
    offset: Field
    flow: Field

    def laid(self) -> tuple[Field, Field]:
        """Its colours over the tile's, and their weight."""
        size = self.intact.shape[::-1]
        weight, offset, flow = (
            np.asarray(cv2.resize(part, size), np.float32) for part in (self.weight, self.offset, self.flow)
        )
        flow *= np.array(size, np.float32) / self.flow.shape[1::-1]
        # Beyond its edge a source shows nothing: only its last pixels, drawn out.
        return displace(self.pixels, flow) + offset, weight * (displace(self.intact, flow, outside=0) > 0.99)


def sources_of(filled: Field, lost: Mask, symmetry: str, copies: Copies, leniency: float = 0) -> list[Source]:
    """`filled` is the tile as `prefilled` gives it. `symmetry` is a label as in a sheet, and may be empty."""
    intact = (~lost).astype(np.float32)
    square = quads.counts_as_square(lost.shape[0] / lost.shape[1])
    allowed = {name for group in groups_for(symmetry) for name in GROUPS[group]}
    moves = [name for name in GROUPS["d4"] if name in allowed and (square or not needs_square(name))]
    views = [(_moved(filled, name), _moved(intact, name)) for name in moves[1:]]
    views += [view for copy, damage in copies for view in _views_of_copy(filled, copy, damage, square)]
    least = _MIN_LIKENESS[bool(symmetry)] - leniency
    return list(filter(None, (_registered(*view, filled, intact, least) for view in views[:_MAX_SOURCES])))


def _moved(values: Field, name: str) -> Field:
    """Back in its own shape, as a tile cropped by hand is never quite square."""
    return np.asarray(cv2.resize(move(values, name), values.shape[1::-1]), np.float32)


def _working_size(shape: tuple[int, ...]) -> tuple[int, int]:
    return quads.bucket(shape[1] / shape[0], _SIDE)


def small(values: Field) -> Field:
    return np.asarray(cv2.resize(values, _working_size(values.shape), interpolation=cv2.INTER_AREA), np.float32)


def prefilled(colours: Field, lost: Mask) -> Field:
    """The losses flooded smoothly from their rims."""
    known = (~lost).astype(np.float32)
    weight = small(known)
    means = small(colours * known[..., None]) / np.maximum(weight, 1e-6)[..., None]
    return np.where(lost[..., None], cv2.resize(_spread(means, weight), lost.shape[::-1]), colours).astype(np.float32)


def _spread(values: Field, weight: Field) -> Field:
    """A smooth field that follows the values near trusted pixels, and their wider mean further away."""
    field = local_mean(values, weight, 24)
    for sigma in (8, 2):
        near = cv2.GaussianBlur(weight, (0, 0), sigma)[..., None]
        field = field + (local_mean(values, weight, sigma) - field) * (near / (near + 0.05))
    return np.asarray(field, np.float32)


def _views_of_copy(tile: Field, copy: Picture, damage: Mask, square: bool) -> list[tuple[Field, Field]]:
    """A copy may have been laid turned: its two orientations that best match the tile."""
    own, other = tolerant.strokes(tile.astype(np.uint8)), tolerant.strokes(copy)
    ranked = sorted(GROUPS["d4" if square else "d2"], key=lambda name: -tolerant.agreement(own, move(other, name)))
    return [(_moved(copy.astype(np.float32), name), _moved((~damage).astype(np.float32), name)) for name in ranked[:2]]


def _correlation(first: Field, second: Field, weight: Field) -> float:
    return float(
        (weight * first * second).sum() / np.sqrt((weight * first**2).sum() * (weight * second**2).sum() + 1e-6)
    )


def _registered(pixels: Field, intact: Field, tile: Field, tile_intact: Field, least: float) -> Source | None:
    moving, fixed, moving_trust, trust = (small(part) for part in (pixels, tile, intact, tile_intact))
    flow = register(moving, fixed, trust, moving_trust)
    laid, shared = (
        displace(moving, flow),
        ((displace(moving_trust, flow, outside=0) > 0.99) & (trust > 0.99)).astype(np.float32),
    )
    one, other = ((grey - local_mean(grey, shared, 6)) * shared for grey in (laid.mean(2), fixed.mean(2)))
    # A frame can match all round while the picture inside it does not.
    nearby = cv2.GaussianBlur(1 - trust, (0, 0), 8)
    if shared.mean() < 0.1 or any(_correlation(one, other, part) < least for part in (shared, nearby) if part.any()):
        return None
    offset = _spread(fixed - laid, shared)
    misfit = local_mean(np.square(fixed - laid - local_mean(fixed - laid, shared, 8)).mean(2), shared, 12)
    return Source(pixels, intact, (100 / (misfit + 10)) ** 2, offset, flow)
