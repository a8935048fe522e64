"""Whether a cell shows a whole, ornamented tile with nothing over it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.walls import designs
from azulejo.walls.designs import RIM, Field

# A copy may depart this many times as far from its design as its copies usually do.
_USUAL_DEPARTURE = 2.2


def paintedness(strokes: Field) -> float:
    """1 for ornament all over the cell; less where it is plain, only banded, or half covered by something else."""
    inner = designs.unbanded(strokes)
    halves = [half.std() for turned in (inner, inner.swapaxes(0, 1)) for half in np.split(turned, 2)]
    evenness, unbanded = min(halves) / (max(halves) + 1e-3), inner.std() / (strokes[RIM:-RIM, RIM:-RIM].std() + 1e-3)
    return float(np.clip([(inner.std() / 1.1) ** 2, (evenness - 0.25) / 0.3, (unbanded - 0.25) / 0.25], 0, 1).prod())


def departs(labs: Field, strokes: Field) -> NDArray[np.bool_]:
    """Which copies of a design, all laid the same way, have a patch that the others lack."""
    return _in_colour(labs) | _in_strokes(strokes)


def _in_colour(copies: Field) -> NDArray[np.bool_]:
    """Which copies of a design have a patch of another colour, such as a rail or glare."""
    inner = copies[:, RIM:-RIM, RIM:-RIM]
    vote = np.median(inner, axis=0)
    # Light scales all of a cell alike.
    levelled = inner * (vote[..., 0].mean() + 16) / (inner[..., 0].mean(axis=(1, 2))[:, None, None, None] + 16)
    apart = levelled - vote
    apart -= np.median(apart, axis=(1, 2), keepdims=True) * np.array([1, 0.5, 0.5], np.float32)
    worst = np.array([np.linalg.norm(cv2.GaussianBlur(own, (0, 0), 2) * (1, 2, 2), axis=2).max() for own in apart])
    return np.asarray(worst > max(_USUAL_DEPARTURE * np.median(worst), 12))


def _in_strokes(copies: Field) -> NDArray[np.bool_]:
    """Which copies of a design have a patch without its strokes, such as a hole."""
    inner = copies[:, RIM:-RIM, RIM:-RIM]
    vote, worst = np.median(inner, axis=0), []
    floor = 0.25 * np.square(vote).sum(axis=2).mean()
    for own in inner:
        apart, both = (
            cv2.GaussianBlur(squares.sum(axis=2), (0, 0), 2.5) for squares in ((own - vote) ** 2, own**2 + vote**2)
        )
        worst.append((apart / (both + floor)).max())
    return np.asarray(np.array(worst) > max(np.median(worst) + 0.36, 0.5))
