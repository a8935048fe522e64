"""The style gap: an energy distance between samples and real designs, which sameness cannot game."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.embeddings import coverage, kid
from azulejo.metrics.intervals import LEVEL, Estimate, independent_sum
from azulejo.metrics.settings import MIN_REFERENCES
from azulejo.metrics.space import PARTS, Array, Space, euclidean

MIN_DESIGNS = 3
# `close` takes this many designs, and an upper bound under this gap.
CLOSE_DESIGNS, CLOSE_GAP = 15, 0.10
# Of samples and of designs, as the work grows with the square of their sum.
MAX_COMPARED = 1000
_SHUFFLES = 999
_NUMBERS = ["gap", "gap_low", "gap_high", *(f"gap_{part}" for part in PARTS), "p"]
COLUMNS = ["n", "invalid", "designs", *_NUMBERS, "verdict", "differs_in", "kid", "coverage", "note"]


@dataclass(frozen=True)
class Pairs:
    """Distances as (part, picture, picture), each part over its median between designs. The samples come first."""

    distances: Array
    is_sample: Array

    def energy(self, samples: Array, designs: Array) -> Array:
        """As (part, row), for rows of 0 and 1 that say which pictures count on each side."""
        to_samples, to_designs = samples @ self.distances, designs @ self.distances
        n, m = samples.sum(1), designs.sum(1)
        across = (to_samples * designs).sum(2) / (n * m)
        within = (to_samples * samples).sum(2) / (n * (n - 1)) + (to_designs * designs).sum(2) / (m * (m - 1))
        return np.asarray(2 * across - within)

    def without(self, left_out: Array) -> Array:
        """The energy of each part without the pictures that each row marks.

        The scale rests on the designs too. It follows their mean distance here, as a jackknife of a median fails.
        """
        designs = np.vstack([1 - self.is_sample, (1 - self.is_sample) * (1 - left_out)])
        spreads = (designs @ self.distances * designs).sum(2) / (designs.sum(1) * (designs.sum(1) - 1))
        return self.energy(self.is_sample * (1 - left_out), designs[1:]) * spreads[:, :1] / spreads[:, 1:].clip(1e-9)

    @property
    def parts(self) -> Array:
        return self.without(np.zeros((1, len(self.is_sample))))[:, 0]


def pairs_of(samples: pd.DataFrame, designs: pd.DataFrame, space: Space) -> Pairs | None:
    """None if most of the designs are alike in some part, so that it has no scale."""
    texture, color, semantic = space.vectors(pd.concat([samples[list(PARTS)], designs[list(PARTS)]]))
    distances = np.array([euclidean(own, own) for own in (texture, np.sqrt(color), semantic)])
    rows, columns = np.triu_indices(len(designs), 1)
    medians = np.median(distances[:, len(samples) + rows, len(samples) + columns], axis=1)
    is_sample = np.repeat([1.0, 0.0], [len(samples), len(designs)])
    return Pairs(distances / medians[:, None, None], is_sample) if medians.min() > 1e-6 else None


def style_gap(samples: pd.DataFrame, designs: pd.DataFrame, space: Space) -> dict[str, Any]:
    """The `COLUMNS` of one set. Both tables have features, and `designs` has one tile of each design."""
    invalid = int((~samples["valid"]).sum())
    samples, designs = (_at_most(own) for own in (samples[samples["valid"]], designs))
    row: dict[str, Any] = dict.fromkeys(COLUMNS, np.nan)
    row |= {"n": len(samples), "invalid": invalid, "designs": len(designs)}
    row |= {"verdict": "undecided", "differs_in": "", "note": _shortage(len(designs))}
    if len(designs) < MIN_DESIGNS:
        return row
    if len(samples) < 3:
        return row | {"note": "fewer than three valid samples"}
    if (pairs := pairs_of(samples, designs, space)) is None:
        return row | {"note": "most of the designs are alike, so the gap has no scale"}
    low, high = _estimate(pairs).interval
    p_values = _p_values(pairs)
    differing = [part for part, p in zip(PARTS, p_values, strict=True) if p <= LEVEL]
    close = len(designs) >= CLOSE_DESIGNS and high < CLOSE_GAP
    drawn, real = (np.stack(own["semantic"].to_list()).astype(float) for own in (samples, designs))
    return row | {
        **dict(zip(_NUMBERS, [pairs.parts.mean(), low, high, *pairs.parts, p_values.min()], strict=True)),
        "verdict": "differs" if differing else "close" if close else "undecided",
        "differs_in": ", ".join(differing),
        "kid": kid(drawn, real),
        "coverage": coverage(drawn, real),
        "note": "" if differing else row["note"],
    }


def gap_by_design(samples: pd.DataFrame, designs: pd.DataFrame, space: Space) -> "pd.Series[float]":
    """Jackknife pseudo-values by design, each left out with the samples that name it as their `reference`.

    Two methods that were prompted from the same designs are compared by the paired differences of these.
    """
    samples = _at_most(samples[samples["valid"]])
    if min(samples["reference"].nunique(), len(designs)) < MIN_DESIGNS or not (
        pairs := pairs_of(samples, designs, space)
    ):
        return pd.Series(dtype=float)
    left_out = np.equal.outer(designs.index.to_numpy(), np.concatenate([samples["reference"], designs.index]))
    rest = pairs.without(left_out.astype(float)).mean(0)
    return pd.Series(pairs.parts.mean() + (len(designs) - 1) * (rest.mean() - rest), designs.index)


def _at_most(pictures: pd.DataFrame) -> pd.DataFrame:
    return pictures if len(pictures) <= MAX_COMPARED else pictures.sample(MAX_COMPARED, random_state=0)


def _shortage(designs: int) -> str:
    if designs >= CLOSE_DESIGNS:
        return ""
    too_few = "too few references: " * (designs < MIN_REFERENCES)
    return f"{too_few}{designs} designs take part, and 'close' needs {CLOSE_DESIGNS - designs} more"


def _estimate(pairs: Pairs) -> Estimate:
    """A jackknife over the samples and one over the designs."""
    rest = pairs.without(np.eye(len(pairs.is_sample))).mean(0)
    sides = [rest[pairs.is_sample == side] for side in (1, 0)]
    return independent_sum(pairs.parts.mean(), [Estimate(0, own.var() * (len(own) - 1), len(own) - 1) for own in sides])


def _p_values(pairs: Pairs) -> Array:
    """A permutation test for each part, times their number: one test on their sum is far weaker."""
    shuffled = np.random.default_rng(0).permuted(np.tile(pairs.is_sample, (_SHUFFLES, 1)), axis=1)
    as_large = (pairs.energy(shuffled, 1 - shuffled) >= pairs.parts[:, None] - 1e-12).sum(1)
    return np.asarray(np.minimum(len(PARTS) * (1 + as_large) / (1 + _SHUFFLES), 1))
