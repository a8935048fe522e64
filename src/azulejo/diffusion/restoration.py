"""Filling a tile's losses: from its symmetric counterparts and its copies first, and by invention last."""

from collections.abc import Callable

import cv2
import numpy as np

from azulejo.diffusion.counterparts import Copies, Source, prefilled, small, sources_of
from azulejo.diffusion.losses import departures
from azulejo.errors import InputError
from azulejo.files.masks import Mask
from azulejo.files.origins import Origins, origins_of
from azulejo.files.png import Picture
from azulejo.files.samples import Samples
from azulejo.geometry import quads
from azulejo.geometry.registration import Field, local_mean

Invent = Callable[[Picture, Mask], Picture]

# At 128 px: a stroke's half width, and the difference in levels from which two sources show different things.
_STROKE, _DISAGREEMENT = 1.5, 70
# How many others a copy is held against, to find its own damage.
_WITNESSES = 3


def restore(colours: Field, lost: Mask, symmetry: str, copies: Copies, invent: Invent) -> tuple[Field, Origins]:
    """The restored colours and each pixel's origin. `symmetry` is a label as in a sheet, and may be empty."""
    # What shows inside a loss is mortar or dirt, and must not steer anything.
    filled, copied = prefilled(colours, lost), lost.copy()
    tile = (np.rint(filled).astype(np.uint8), lost)
    sound = []
    for at, (copy, damage) in enumerate(copies):
        unmarked = departures(copy.astype(np.float32), symmetry, [tile, *copies[:at], *copies[at + 1 :]][:_WITNESSES])
        sound.append((copy, damage if unmarked is None else damage | unmarked))
    chosen, shown = _chosen(sources_of(filled, lost, symmetry, sound), filled, lost)
    copied[lost] = shown
    filled[copied], unknown = np.clip(chosen[shown], 0, 255), lost & ~copied
    if unknown.any():
        filled[unknown] = invent(np.rint(prefilled(filled, unknown)).astype(np.uint8), unknown)[unknown]
    return filled, origins_of(lost, copied)


def restore_in_photo(
    photo: Samples,
    lost: Mask,
    quad: quads.Quad,
    size: tuple[int, int],
    group: str,
    copies: Copies,
    invent: Invent,
) -> tuple[Samples, Origins]:
    """Restore the tile within `quad`, and put only its lost pixels back into the photo."""
    to_tile = quads.homography(quad - 0.5, quads.rectangle(*size) - 0.5)
    upright = cv2.warpPerspective(
        prefilled(photo.colours(), lost), to_tile, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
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


def _chosen(sources: list[Source], tile: Field, lost: Mask) -> tuple[Field, Mask]:
    """For each lost pixel, the mean of the sources that agree with the most central one; and whether any shows it."""
    if not (sources and lost.any()):
        return np.zeros((lost.sum(), 3), np.float32), np.zeros(lost.sum(), bool)
    layers = [
        (colours[lost], weight[lost], small(colours), small((weight > 0).astype(np.float32)))
        for colours, weight in map(Source.laid, sources)
    ]
    colours, weights, reduced, present = map(np.stack, zip(*layers, strict=True))
    # Over a stroke's width, so that one stroke comes from one choice.
    apart = np.stack(
        [[cv2.GaussianBlur(np.abs(one - other).mean(2), (0, 0), _STROKE) for other in reduced] for one in reduced]
    )
    trust = np.stack([source.weight for source in sources]) * present
    central = np.where(trust > 0, (apart * np.sqrt(trust)).sum(1), np.inf).argmin(0)
    agreement = 1 / (1 + (np.take_along_axis(apart, central[None, None], 0)[0] / _DISAGREEMENT) ** 8)
    agreement = np.stack([cv2.erode(own, np.ones((3, 3))) for own in agreement])
    weights = weights * np.stack([cv2.resize(own, lost.shape[::-1])[lost] for own in agreement])
    # What the mean misses just outside the loss fades into it, so that no step shows at the rim.
    outside = ((small(lost.astype(np.float32)) < 0.01) & (trust * agreement).any(0)).astype(np.float32)
    near = cv2.GaussianBlur(outside, (0, 0), 1)[..., None]
    step = local_mean(small(tile) - _mean(reduced, trust * agreement), outside, 1) * near / (near + 0.4)
    return _mean(colours, weights) + cv2.resize(step, lost.shape[::-1])[lost], weights.any(0)


def _mean(colours: Field, weights: Field) -> Field:
    total = weights.sum(0)
    return np.asarray((colours * (weights / np.where(total > 0, total, 1))[..., None]).sum(0), np.float32)
