"""The vote among copies of a tile: each is bent onto the others, and counts less wherever it disagrees with them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.registration import Field, displace, local_mean

# In levels: copies always may differ by this much.
_GRAIN = 8
# The share of a side by which a copy is bent at most.
_REACH = 0.14
# From coarse to fine: how far a flow is carried, in cells, and the weight below which it fades.
_SPREAD = ((0.5, 0.01), (0.2, 0.03), (0.07, 0.1))


@dataclass(frozen=True)
class Vote:
    """For each copy and each place: where it is read, in pixels from there, and its share. The shares add up to 1."""

    flows: Field
    shares: Field
    gains: Field
    colours: Field
    # Where any copy shows something, and how far the tile's own pixels bear the result out.
    shown: NDArray[np.bool_]
    borne_out: Field
    # The share of the copies' strokes that lasts in the result.
    agreement: float


def vote(copies: Field, trust: Field, own: Field, intact: Field, cell_side: int) -> Vote:
    """`trust` is each copy's weight in each place. The result is bent onto `own`, from where `intact` is 1."""
    consensus, finder = _mean(copies, trust), _flow_finder()

    def flow_onto(target: Field, moving: Field, usable: NDArray[np.bool_]) -> Field:
        # What is missing from either must not pull at the other.
        flow = finder.calc(_grey(np.where(usable[..., None], target, moving)), _grey(moving), None)  # type: ignore[call-overload]
        return _spread(
            flow.clip(-_REACH * cell_side, _REACH * cell_side), usable * _texture(moving, cell_side), cell_side
        )

    def counted(flows: Field) -> tuple[Field, Field]:
        laid = np.array([displace(copy, flow) for copy, flow in zip(lit, flows, strict=True)])
        seen = np.array(
            [displace(1.0 * (one > 0), flow, outside=0) > 0.99 for one, flow in zip(trust, flows, strict=True)]
        )
        return laid, _without_dissent(
            laid, _softened(seen, cell_side) * trust.max(axis=(1, 2), keepdims=True), cell_side
        )

    gains = np.array([_gain(copy, consensus, weight > 0) for copy, weight in zip(copies, trust, strict=True)])
    lit = np.where(trust[..., None] > 0, copies * gains[:, None, None], consensus)
    flows = np.array([flow_onto(consensus, copy, weight > 0) for copy, weight in zip(lit, trust, strict=True)])
    laid, weights = counted(flows)
    fitting = intact
    if intact.any():
        for _ in range(2):
            consensus = _mean(laid, weights)
            fitting = intact * _same_there(own, consensus, intact, cell_side)
            levelled = own - local_mean(own - consensus, fitting, cell_side / 4)
            common = flow_onto(levelled, consensus, (fitting > 0) & weights.any(axis=0))
            flows = np.array([displace(flow, common) + common for flow in flows])
            laid, weights = counted(flows)
    colours, total = _mean(laid, weights), weights.sum(axis=0)
    shares = weights / np.maximum(total, 1e-30)
    return Vote(
        flows,
        shares,
        gains,
        colours,
        total > 0,
        fitting * (total > 0),
        _agreement(laid, shares, colours, intact, cell_side),
    )


def _same_there(own: Field, consensus: Field, intact: Field, cell_side: int) -> Field:
    """Near 0 where something else than the pattern borders on a loss, such as plaster or a sill."""
    one, other = (
        local_mean(colours, intact, cell_side / 25) - local_mean(colours, intact, cell_side / 5)
        for colours in (own, consensus)
    )
    shared, both = (
        local_mean(products.sum(axis=2), intact, cell_side / 6) + _GRAIN**2
        for products in (2 * one * other, one**2 + other**2)
    )
    return np.asarray(((shared / both - 0.25) / 0.25).clip(0, 1), np.float32)


def _texture(colours: Field, cell_side: int) -> Field:
    """Near 1 where there are strokes to hold on to."""
    grey = _grey(colours).astype(np.float32)
    contrast = cv2.GaussianBlur(np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 2)), (0, 0), 2)
    return np.asarray(contrast / (contrast + 4), np.float32)


def _spread(flow: Field, weight: Field, cell_side: int) -> Field:
    """Smooth, and carried on from where it has weight to where it has none."""
    small = (24, 24)
    weights, moments = (
        cv2.resize(layer.astype(np.float32), small, interpolation=cv2.INTER_AREA)
        for layer in (weight, flow * weight[..., None])
    )
    spread = np.zeros_like(moments)
    for reach, doubt in _SPREAD:
        sigma = reach * cell_side * small[0] / len(flow)
        misfit = cv2.GaussianBlur(moments - spread * weights[..., None], (0, 0), sigma)
        spread += misfit / (cv2.GaussianBlur(weights, (0, 0), sigma)[..., None] + doubt)
    return np.asarray(cv2.resize(spread, flow.shape[1::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _flow_finder() -> cv2.DISOpticalFlow:
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(0)
    finder.setVariationalRefinementIterations(0)
    return finder


def _grey(colours: Field) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(colours.astype(np.float32), cv2.COLOR_RGB2GRAY).clip(0, 255), np.uint8)


def _mean(copies: Field, weights: Field) -> Field:
    return np.asarray(np.einsum("nyxc,nyx->yxc", copies, weights / np.maximum(weights.sum(axis=0), 1e-30)), np.float32)


def _gain(copy: Field, consensus: Field, where: NDArray[np.bool_]) -> Field:
    own, wanted = (np.array(cv2.mean(colours, where.astype(np.uint8))[:3], np.float32) for colours in (copy, consensus))
    return (wanted + 1) / (own + 1)


def _softened(seen: NDArray[np.bool_], cell_side: int) -> Field:
    """A copy fades out towards where it ends, so that no edge shows there."""
    depths = [cv2.distanceTransform(own.astype(np.uint8), cv2.DIST_L2, 3) for own in seen]
    return np.asarray((np.array(depths).clip(0, cell_side / 8) / (cell_side / 8)) ** 2, np.float32)


def _without_dissent(copies: Field, weights: Field, cell_side: int) -> Field:
    """Glare, a rail or a stray tile is in few copies, so it lies far from their mean."""
    current = weights
    for _ in range(2):
        apart = np.abs(copies - _mean(copies, current)) @ np.full(3, 1 / 3, np.float32)
        apart = np.array([cv2.GaussianBlur(own, (0, 0), cell_side / 20) for own in apart])
        usual = (apart * current).sum(axis=0) / np.maximum(current.sum(axis=0), 1e-30)
        current = weights / (1 + np.square(np.square(apart / (1.2 * usual + _GRAIN))))
    return np.asarray(current, np.float32)


def _agreement(copies: Field, shares: Field, result: Field, intact: Field, cell_side: int) -> float:
    """The share of the copies' strokes, where they are needed, that lasts in the result."""

    def energy(colours: Field) -> Field:
        fine, broad = (cv2.GaussianBlur(colours, (0, 0), cell_side / part) for part in (40, 6))
        return np.asarray(np.square(fine - broad).sum(axis=2) + _GRAIN) * (1 - intact)

    theirs = sum(float((energy(copy) * share).sum()) for copy, share in zip(copies, shares, strict=True))
    return float(np.sqrt((energy(result) * shares.sum(axis=0)).sum() / (theirs + 1e-6)))
