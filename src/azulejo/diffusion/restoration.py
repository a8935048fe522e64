"""Filling a tile's losses: from its symmetric counterparts and its copies first, and by invention last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.errors import InputError
from azulejo.files.masks import Mask
from azulejo.files.png import Picture
from azulejo.files.samples import Samples
from azulejo.geometry import quads, tolerant
from azulejo.geometry.registration import Field, displace, local_mean, register
from azulejo.geometry.square import GROUPS, groups_for, move, needs_square

Origins = NDArray[np.uint8]
Invent = Callable[[Picture, Mask], Picture]
ORIGINAL, COPIED, INVENTED = range(3)
MAP_COLOURS = np.array([[255, 255, 255], [0, 114, 178], [230, 159, 0]], np.uint8)

_SIDE = 128
# A source is evidence only if, once registered, its strokes correlate this well with the surviving ones.
# More is asked where no label vouches for the symmetry.
_MIN_LIKENESS = {True: 0.4, False: 0.6}
_MAX_SOURCES = 12


@dataclass
class _Source:
    pixels: Field
    intact: Field
    # At `_SIDE`: how much to trust it in each place.
    weight: Field
    offset: Field
    flow: Field


def restore(
    colours: Field, lost: Mask, symmetry: str, copies: Sequence[tuple[Picture, Mask]], invent: Invent
) -> tuple[Field, Origins]:
    """The restored colours and each pixel's origin. `symmetry` is a label as in a sheet, and may be empty."""
    # What shows inside a loss is mortar or dirt, and must not steer anything.
    filled = _prefilled(colours, lost)
    intact, square = (
        (~lost).astype(np.float32),
        1 / quads.SQUARE_TOLERANCE < lost.shape[0] / lost.shape[1] < quads.SQUARE_TOLERANCE,
    )
    allowed = {name for group in groups_for(symmetry) for name in GROUPS[group]}
    moves = [name for name in GROUPS["d4"] if name in allowed and (square or not needs_square(name))]
    views = [(_moved(filled, name), _moved(intact, name)) for name in moves[1:]]
    views += [view for copy, damage in copies for view in _views_of_copy(filled, copy, damage, square)]
    total, weights = np.zeros_like(filled), np.zeros(lost.shape, np.float32)
    for source in filter(
        None, (_registered(*view, filled, intact, _MIN_LIKENESS[bool(symmetry)]) for view in views[:_MAX_SOURCES])
    ):
        weight, offset, flow = (
            np.asarray(cv2.resize(part, lost.shape[::-1]), np.float32)
            for part in (source.weight, source.offset, source.flow)
        )
        flow *= np.array(lost.shape[::-1], np.float32) / source.flow.shape[1::-1]
        weight *= displace(source.intact, flow, outside=1) > 0.99
        total += weight[..., None] * (displace(source.pixels, flow) + offset)
        weights += weight
    copied, unknown = lost & (weights > 0), lost & (weights == 0)
    filled[copied] = np.clip(total[copied] / weights[copied, None], 0, 255)
    if unknown.any():
        filled[unknown] = invent(np.rint(_prefilled(filled, unknown)).astype(np.uint8), unknown)[unknown]
    return filled, (copied * COPIED + unknown * INVENTED).astype(np.uint8)


def restore_in_photo(
    photo: Samples,
    lost: Mask,
    quad: quads.Quad,
    size: tuple[int, int],
    group: str,
    copies: Sequence[tuple[Picture, Mask]],
    invent: Invent,
) -> tuple[Samples, Origins]:
    """Restore the tile within `quad`, and put only its lost pixels back into the photo."""
    to_tile = quads.homography(quad - 0.5, quads.rectangle(*size) - 0.5)
    upright = cv2.warpPerspective(
        _prefilled(photo.colours(), lost), to_tile, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    gone = cv2.dilate(cv2.warpPerspective(lost.astype(np.float32), to_tile, size), np.ones((3, 3))) > 0
    if gone.all() or not gone.any():
        raise InputError(
            "the mask covers all of its tile or none of it; paint the losses white, where they are in the photo"
        )
    filled, origins = restore(np.asarray(upright, np.float32), gone, group, copies, invent)
    back, shape = cv2.WARP_INVERSE_MAP, lost.shape[::-1]
    in_photo = np.asarray(cv2.warpPerspective(origins, to_tile, shape, flags=back | cv2.INTER_NEAREST) * lost, np.uint8)
    colours = cv2.warpPerspective(filled, to_tile, shape, flags=back | cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return photo.with_colours(in_photo > 0, np.asarray(colours, np.float32)), in_photo


def _moved(values: Field, name: str) -> Field:
    """Back in its own shape, as a tile cropped by hand is never quite square."""
    return np.asarray(cv2.resize(move(values, name), values.shape[1::-1]), np.float32)


def _working_size(shape: tuple[int, ...]) -> tuple[int, int]:
    return quads.bucket(shape[1] / shape[0], _SIDE)


def _small(values: Field) -> Field:
    return np.asarray(cv2.resize(values, _working_size(values.shape), interpolation=cv2.INTER_AREA), np.float32)


def _prefilled(colours: Field, lost: Mask) -> Field:
    """The losses flooded smoothly from their rims."""
    known = (~lost).astype(np.float32)
    weight = _small(known)
    means = _small(colours * known[..., None]) / np.maximum(weight, 1e-6)[..., None]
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


def _registered(pixels: Field, intact: Field, tile: Field, tile_intact: Field, least: float) -> _Source | None:
    moving, fixed, moving_trust, trust = (_small(part) for part in (pixels, tile, intact, tile_intact))
    flow = register(moving, fixed, trust, moving_trust)
    laid, shared = (
        displace(moving, flow),
        ((displace(moving_trust, flow, outside=0) > 0.99) & (trust > 0.99)).astype(np.float32),
    )
    one, other = ((grey - local_mean(grey, shared, 6)) * shared for grey in (laid.mean(2), fixed.mean(2)))
    # A frame can match all round while the picture inside it does not.
    nearby = cv2.GaussianBlur(1 - trust, (0, 0), 8)
    if shared.mean() < 0.1 or min(_correlation(one, other, shared), _correlation(one, other, nearby)) < least:
        return None
    offset = _spread(fixed - laid, shared)
    misfit = local_mean(np.square(fixed - laid - local_mean(fixed - laid, shared, 8)).mean(2), shared, 12)
    return _Source(pixels, intact, (100 / (misfit + 10)) ** 2, offset, flow)
