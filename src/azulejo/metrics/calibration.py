"""Aligning the style space with raters.

A choice follows a logistic curve of the difference between the two distances (Bradley and Terry 1952),
and a rating from 0 to 1 follows exp(-distance / tau), as CSCI does.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special

from azulejo.metrics.colour import BINS
from azulejo.metrics.intervals import estimate
from azulejo.metrics.space import PARTS, Array, Space, real_pairs, weighted_median

MIN_ANSWERS = 20
_FOLDS = 3
_SEMANTIC_AXES = 8
_RIDGE = 1.0


@dataclass(frozen=True)
class Trials:
    """Answers, and each option's distances from its reference: StyleDist's three, then finer ones."""

    answers: pd.DataFrame
    first: Array
    second: Array

    @property
    def choices(self) -> NDArray[np.bool_]:
        return np.asarray(self.answers["second"] != "")

    @property
    def values(self) -> Array:
        return self.answers["value"].to_numpy(float)

    def where(self, kept: NDArray[np.bool_]) -> "Trials":
        return Trials(self.answers[kept], self.first[kept], self.second[kept])


def trials_of(answers: pd.DataFrame, pictures: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> Trials:
    """`pictures` has the features of everything that the answers name, by that name."""
    real = space.vectors(tiles)[2]
    axes = np.linalg.svd(real - real.mean(0), full_matrices=False)[2][:_SEMANTIC_AXES]
    references = space.vectors(pictures.loc[answers["reference"]])

    def distances(names: "pd.Series[str]") -> Array:
        texture, color, semantic = gaps = [
            one - other for one, other in zip(space.vectors(pictures.loc[names]), references, strict=True)
        ]
        marginals = [
            np.linalg.norm(color.reshape(-1, *BINS).sum(others), axis=1) for others in ((2, 3), (1, 3), (1, 2))
        ]
        whole = np.column_stack([np.linalg.norm(gap, axis=1) for gap in gaps]) / space.medians
        return np.column_stack(
            [
                whole,
                np.abs(texture),
                np.column_stack(marginals) / space.medians[1],
                4 * np.abs(semantic @ axes.T) / space.medians[2],
            ]
        )

    return Trials(
        answers,
        distances(answers["first"]),
        distances(answers["second"].where(answers["second"] != "", answers["first"])),
    )


def fit_weights(trials: Trials, learned: bool = False) -> Array:
    """Non-negative weights that sum to 1: from the choices if there are enough, and else from the ratings."""
    count = trials.first.shape[1] if learned else len(PARTS)
    # The finer distances are held near 0, so that the learned distance starts from StyleDist.
    ridge = np.where(np.arange(count) < len(PARTS), 1e-3, _RIDGE * len(trials.values) ** 0.5)
    from_choices = trials.choices.sum() >= min(MIN_ANSWERS, (~trials.choices).sum())
    used = trials.where(trials.choices == from_choices)
    first, second, values = used.first[:, :count], used.second[:, :count], used.values

    def loss(weights: Array) -> float:
        if from_choices:
            misfit = -special.log_expit((2 * values - 1) * ((second - first) @ weights)).sum()
        else:
            misfit = 12 * np.square(np.exp(-first @ weights) - values).sum()
        return float(misfit + ridge @ weights**2)

    start = np.where(np.arange(count) < len(PARTS), 1 / 3, 0)
    weights = optimize.minimize(loss, start, bounds=[(0, None)] * count).x
    return np.asarray(weights / weights.sum()) if weights.sum() > 1e-9 else start


def calibrate(trials: Trials, tiles: pd.DataFrame, space: Space, simulated: bool) -> Space:
    """The space with fitted weights. Its tau comes from the ratings, or without enough from real tiles."""
    weights, rated = fit_weights(trials), trials.where(~trials.choices)
    if len(rated.values) >= MIN_ANSWERS:
        style = rated.first[:, : len(PARTS)] @ weights
        tau = optimize.minimize_scalar(
            lambda tau: np.square(np.exp(-style / tau) - rated.values).sum(), bounds=(0.02, 50)
        ).x
    else:
        pairs, shares = real_pairs(space, tiles)
        tau = weighted_median(pairs / space.medians @ weights, shares)
    return replace(
        space,
        weights=weights.round(6).tolist(),
        tau=round(float(tau), 6),
        fitted_on="simulated ratings" if simulated else "ratings",
    )


def agreement_with_distances(trials: Trials, space: Space) -> pd.DataFrame:
    """Share of choices predicted, and rank correlation with ratings, as means over raters.

    The fitted and the learned distance predict each answer without having seen its rater or its tile.
    """
    fixed = {**dict(zip(PARTS, np.eye(len(PARTS)), strict=True)), "StyleDist": np.array(space.weights)}
    predictions = {name: _apply(trials, weights) for name, weights in fixed.items()}
    predictions["fitted StyleDist (held out)"] = _held_out(trials, fit_weights)
    predictions["learned distance (held out)"] = _held_out(trials, lambda seen: fit_weights(seen, learned=True))
    rows = []
    for name, (first, second) in predictions.items():
        table = trials.answers.assign(first=first, lead=second - first)[np.isfinite(first)]
        chosen, rated = (table[trials.choices[np.isfinite(first)] == kind] for kind in (True, False))
        right = (np.sign(chosen["lead"]) * (2 * chosen["value"] - 1) + 1) / 2
        varied = [own for _, own in rated.groupby("rater") if min(own["value"].nunique(), own["first"].nunique()) > 1]
        per_rater = {
            "choices predicted": right.groupby(chosen["rater"]).mean(),
            "rank correlation with ratings": pd.Series(
                [own["value"].corr(-own["first"], "spearman") for own in varied], dtype=float
            ),
        }
        for statistic, values in per_rater.items():
            found = estimate(values.to_frame())
            low, high = found.interval_within((0, 1) if statistic == "choices predicted" else (-1, 1))
            rows.append(
                {
                    "distance": name,
                    "statistic": statistic,
                    "raters": len(values),
                    "mean": found.mean,
                    "low": low,
                    "high": high,
                }
            )
    return pd.DataFrame(rows)


def agreement_between_raters(answers: pd.DataFrame) -> pd.DataFrame:
    """Krippendorff's alpha: 1 is full agreement and 0 is chance."""
    swapped = (answers["second"] != "") & (answers["second"] < answers["first"])
    aligned = answers.assign(
        first=answers["first"].mask(swapped, answers["second"]),
        second=answers["second"].mask(swapped, answers["first"]),
        value=answers["value"].mask(swapped, 1 - answers["value"]),
    )
    rows = []
    for kind, own in aligned.groupby(np.where(aligned["second"] == "", "ratings", "choices")):
        shared = own[own.duplicated(["reference", "first", "second"], keep=False)]
        questions = shared.groupby(["reference", "first", "second"])["value"]
        overall = shared["value"].var()
        alpha = 1 - questions.transform("var").mean() / overall if overall > 0 else np.nan
        rows.append(
            {
                "answers": kind,
                "count": len(own),
                "raters": own["rater"].nunique(),
                "shared_questions": questions.ngroups,
                "alpha": alpha,
            }
        )
    return pd.DataFrame(rows)


def _apply(trials: Trials, weights: Array) -> Array:
    return np.array([options[:, : len(weights)] @ weights for options in (trials.first, trials.second)])


def _held_out(trials: Trials, fit: Callable[[Trials], Array]) -> Array:
    raters, tiles = (pd.factorize(trials.answers[column], sort=True)[0] % _FOLDS for column in ("rater", "reference"))
    predicted = np.full((2, len(raters)), np.nan)
    for rater_fold, tile_fold in product(range(_FOLDS), repeat=2):
        seen, unseen = (raters != rater_fold) & (tiles != tile_fold), (raters == rater_fold) & (tiles == tile_fold)
        if seen.sum() >= MIN_ANSWERS and unseen.any():
            predicted[:, unseen] = _apply(trials.where(unseen), fit(trials.where(seen)))
    return predicted
