"""The true shape of what four corners show in perspective, when the corners are a little off."""

import numpy as np

from azulejo.geometry import quads

# Standard deviations: of a corner, as a share of a side; of the cosine of a right angle; of the log of a square's
# proportions; and of the angle between a wall and the camera, in radians.
_CORNER_ERROR, _SKEW, _UNSQUARENESS, _TILT = 0.012, 0.025, 0.03, 0.22
# Focal lengths over the photo's longer side, and how unlike a phone's each is, in standard deviations.
_ZOOMS = np.geomspace(0.4, 6, 24)[:, None, None]
_UNUSUAL_ZOOM = np.log(_ZOOMS / 0.9) / 0.6
# Most tiles are square, so another shape must explain the corners better by this much chi-squared.
_EVIDENCE = 6.5


def aspect(quad: quads.Quad, photo_size: tuple[int, int]) -> float:
    """Width over height in reality, or 1 where a square would explain the corners.

    How much the sides converge says how far the tile is turned away, and in a small tile a pixel's error changes that
    greatly. So every convergence within the corners' error is tried, with every lens.
    """
    exact = at_their_word(quad, photo_size)
    if exact == 1 or np.array_equal(quad, quads.rectangle(*photo_size)):
        return exact
    mapping = quads.homography(quads.rectangle(1, 1) - 0.5, quad - np.array(photo_size) / 2)
    lengths = np.linalg.norm(mapping[:2, :2] - np.outer(mapping[:2, 2], mapping[2, :2]), axis=0)
    errors, edges = np.linspace(-3, 3, 31), []
    for axis, error in enumerate(np.meshgrid(errors, errors, sparse=True)):
        change = error * 2 * _CORNER_ERROR * lengths.mean() / lengths[1 - axis]
        sideways = (mapping[row, axis] + change * mapping[row, 2] for row in range(2))
        edges.append((*sideways, (mapping[2, axis] + change) * _ZOOMS * max(photo_size)))
    across, down = edges
    width, height = (np.sqrt(x**2 + y**2 + z**2) for x, y, z in edges)
    skew = sum(one * other for one, other in zip(across, down, strict=True)) / (width * height)
    tilt = np.arccos((np.abs(across[0] * down[1] - across[1] * down[0]) / (width * height)).clip(0, 1))
    misfit = errors**2 + errors[:, None] ** 2 + _UNUSUAL_ZOOM**2 + (skew / _SKEW) ** 2 + (tilt / _TILT) ** 2
    ratios = width / height
    ratio = float(ratios.flat[misfit.argmin()])
    # The search is coarse, so the corners are taken at their word where it bears them out, and large ones sooner.
    leeway = 0.02 + 0.35 * lengths.max() / max(photo_size)
    ratio = exact if abs(exact / ratio - 1) < leeway else ratio
    square_fits = (misfit + (np.log(ratios) / _UNSQUARENESS) ** 2).min() < misfit.min() + _EVIDENCE
    return 1.0 if square_fits else _squared(ratio)


def corrected_aspect(quad: quads.Quad, photo_size: tuple[int, int]) -> float | None:
    """The same, rounded, where that is not what exact corners would give."""
    if (exact := at_their_word(quad, photo_size)) == 1:
        return None
    return None if (found := aspect(quad, photo_size)) == exact else round(found, 3)


def at_their_word(quad: quads.Quad, photo_size: tuple[int, int]) -> float:
    return _squared(true_shape(quad, photo_size)[0])


def _squared(ratio: float) -> float:
    return 1.0 if quads.counts_as_square(ratio) else ratio


def true_shape(quad: quads.Quad, photo_size: tuple[int, int]) -> tuple[float, float]:
    """Width over height of what exact corners show in perspective (Zhang and He 2007), and the cosine of its angle.

    The focal length is the one that makes the corners right angles, held near a phone's where
    they say little about it.
    """
    across, down, _ = quads.homography(quads.rectangle(1, 1), quad - np.array(photo_size) / 2).T
    zooms = np.geomspace(0.4, 6, 80)
    scales = np.stack([np.ones_like(zooms), np.ones_like(zooms), zooms * max(photo_size)], axis=1)
    widths, heights = np.linalg.norm(across * scales, axis=1), np.linalg.norm(down * scales, axis=1)
    cosines = (across * down * scales**2).sum(axis=1) / (widths * heights)
    best = np.argmin((cosines / 0.03) ** 2 + (np.log(zooms / 0.9) / 0.6) ** 2)
    return float(widths[best] / heights[best]), float(cosines[best])
