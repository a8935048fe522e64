"""Proposing a loss mask from where a tile departs from its counterparts and copies."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from skimage.filters import apply_hysteresis_threshold

from azulejo.diffusion.counterparts import Copies, Source, prefilled, small, sources_of
from azulejo.errors import InputError
from azulejo.files.masks import HOW_TO_MASK, Mask
from azulejo.geometry.registration import Field

# With one source, either of the two might be the damaged one.
_MIN_SOURCES = 2
# In pixels at 128 px: how far a painter's stroke strays, and the width of the narrowest loss.
_STRAY, _NARROWEST = 2, 5
# The window over which the light counts as even.
_LIGHT = 91
# In Lab units: the least departure that starts a loss.
_SURE = 11
_UNUSUAL = 3
# The losses themselves spoil the likeness until they are known.
_LENIENCY, _MOST_LOST = 0.25, 0.4


def propose_losses(colours: Field, symmetry: str, copies: Copies) -> Mask:
    lost = departures(colours, symmetry, copies)
    if lost is not None and lost.mean() < _MOST_LOST:
        # With its losses left out, a true tile matches its sources better than a house matches its mirror image.
        gone = small(lost.astype(np.float32)) > 0
        rest = prefilled(small(colours), gone)
        if symmetry or len(sources_of(rest, np.zeros_like(gone), "", _reduced(copies), _LENIENCY / 2)) >= _MIN_SOURCES:
            return _without_strayed_paint(lost, colours)
    raise InputError(
        "a mask is proposed only for a patterned wall, or for a tile with two counterparts or copies that match it;"
        f" {HOW_TO_MASK}"
    )


def _without_strayed_paint(lost: Mask, colours: Field) -> Mask:
    """Mortar and clay are never blue or green. A patch of the tile's own paint is a stroke that has strayed."""
    count, patches = cv2.connectedComponents(lost.astype(np.uint8))
    lab, reduced = (
        _lab(small(colours)),
        cv2.resize(patches, small(colours).shape[1::-1], interpolation=cv2.INTER_NEAREST),
    )
    for number in range(1, count):
        tone = np.median(lab[reduced == number], axis=0)
        elsewhere = np.linalg.norm(lab[reduced != number] - tone, axis=1) < _SURE
        if tone[1:].min() < -_SURE and elsewhere.sum() > (reduced == number).sum():
            lost = lost & (patches != number)
    return lost


def departures(colours: Field, symmetry: str, copies: Copies) -> Mask | None:
    """None if there are too few sources to tell."""
    tile = small(colours)
    sources = sources_of(tile, np.zeros(tile.shape[:2], bool), symmetry, _reduced(copies), _LENIENCY)
    if len(sources) < _MIN_SOURCES:
        return None
    lost = _outlined(tile, _departure(tile, sources)).astype(np.float32)
    return np.asarray(cv2.resize(cv2.GaussianBlur(lost, (0, 0), 0.8), colours.shape[1::-1]) > 0.6)


def _reduced(copies: Copies) -> Copies:
    return [(small(copy).astype(np.uint8), small(damage.astype(np.float32)) > 0) for copy, damage in copies]


def _lab(colours: Field) -> Field:
    return cv2.cvtColor(cv2.GaussianBlur(np.clip(colours, 0, 255) / 255, (0, 0), 0.7), cv2.COLOR_RGB2Lab)


def _departure(tile: Field, sources: list[Source]) -> Field:
    """How far each pixel's colour is from any that most sources have near that place."""
    own, window, distances = _lab(tile), (2 * _STRAY + 1,) * 2, []
    for source in sources:
        colours, weight = replace(source, offset=np.zeros_like(tile)).laid()
        # Uneven light is levelled by a median, which a loss does not move.
        colours += cv2.medianBlur((tile - colours + 128).clip(0, 255).astype(np.uint8), _LIGHT) - np.float32(128)
        padded = np.pad(_lab(colours), ((_STRAY,) * 2, (_STRAY,) * 2, (0, 0)), "edge")
        near = np.lib.stride_tricks.sliding_window_view(padded, window, (0, 1))
        distances.append(np.where(weight > 0, np.linalg.norm(near - own[..., None, None], axis=2).min((2, 3)), np.inf))
    ranked, count = np.sort(distances, 0), np.isfinite(distances).sum(0)
    lower_median = np.take_along_axis(ranked, np.maximum(count - 1, 0)[None] // 2, 0)[0]
    return np.where(count >= _MIN_SOURCES, lower_median, 0).astype(np.float32)


def _outlined(tile: Field, departure: Field) -> Mask:
    """A loss is as plain as mortar, so it reaches from where it departs for as far as its own colour does."""
    lab, lost = _lab(tile), np.zeros(departure.shape, bool)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_NARROWEST,) * 2)
    # Relief and a free hand depart everywhere, so more is asked of such a tile.
    sure = max(_SURE, _UNUSUAL * np.quantile(departure, 0.75))
    cores = cv2.morphologyEx(departure, cv2.MORPH_OPEN, disc, borderValue=0) > sure
    # Where the design has a loss's colour too, only the neighbourhood of a departure counts.
    suspect = cv2.morphologyEx((departure > sure / 2).astype(np.uint8), cv2.MORPH_CLOSE, disc, iterations=4) > 0
    count, labels = cv2.connectedComponents(cores.astype(np.uint8))
    for core in (labels == label for label in range(1, count)):
        unlike = np.linalg.norm(lab - np.median(lab[core], 0), axis=2)
        alike = unlike < np.clip(2.5 * np.median(unlike[core]), _SURE / 2, _SURE)
        reach = cv2.morphologyEx((alike & suspect | core).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
        # At the centre a loss is its own counterpart, so that only its rim departs.
        lost |= binary_fill_holes(apply_hysteresis_threshold(reach * (1 + core), 0.5, 1.5))
    return np.asarray(cv2.dilate(cv2.morphologyEx(lost.astype(np.uint8), cv2.MORPH_CLOSE, disc), np.ones((3, 3))) > 0)
