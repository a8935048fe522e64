"""Means with intervals, and paired comparisons of methods."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.csci import with_log_csci
from azulejo.metrics.intervals import LEVEL, by_unit, difference, estimate, holm

# The `reference` of a row that pools them all; no id can be empty.
POOLED = ""
UNCLEAR = "no clear difference"


def summarise(
    metrics: pd.DataFrame, tau: float, by: Sequence[str] = ("task", "strength"), measures: Collection[str] = MEASURES
) -> pd.DataFrame:
    """A row per method, measure and reference, and pooled over references. CSCI's mean is geometric."""
    rows = []
    for labels, images, pooled in _scopes(metrics, tau, by):
        for method, samples in images.groupby("method", sort=False):
            for measure in measures:
                values = samples[_column(measure)]
                if not values.notna().any():
                    continue
                units = by_unit(samples, _column(measure), pooled)
                found, finite = estimate(units), values[np.isfinite(values)]
                mean, low, high, deviation = found.mean if len(finite) else np.inf, *found.interval, finite.std()
                if measure == "csci":
                    enough = pooled or len(units) > 2
                    mean, low, high, deviation = (
                        *np.exp([mean, *([low, min(high, 0)] if enough else [np.nan] * 2)]),
                        np.nan,
                    )
                numbers = {
                    "n": len(finite),
                    "infinite": int(np.isinf(values).sum()),
                    "mean": mean,
                    "sd": deviation,
                    "low": low,
                    "high": high,
                }
                rows.append({**labels, "method": method, "measure": measure, **numbers})
    return pd.DataFrame(
        rows, columns=[*by, "reference", "method", "measure", "n", "infinite", "mean", "sd", "low", "high"]
    )


def compare(metrics: pd.DataFrame, tau: float, by: Sequence[str] = ("task", "strength")) -> pd.DataFrame:
    """Each later method minus each earlier one, with Holm's correction over the pairs of one measure.

    The difference in CSCI is that of its logarithm.
    """
    rows: list[dict[str, Any]] = []
    for labels, images, pooled in _scopes(metrics, tau, by):
        methods = dict(list(images.groupby("method", sort=False)))
        for measure in (name for name, entry in MEASURES.items() if entry.compared):
            units = {name: by_unit(samples, _column(measure), pooled) for name, samples in methods.items()}
            family = []
            for baseline, method in combinations([name for name in units if len(units[name])], 2):
                paired = pooled or all(methods[name]["seed"].notna().all() for name in (baseline, method))
                found = difference(units[method], units[baseline], paired)
                if measure == "csci" and not pooled and min(len(units[method]), len(units[baseline])) < 3:
                    found = type(found)(found.mean)
                low, high = found.interval
                numbers = {"paired": paired, "difference": found.mean, "low": low, "high": high, "p": found.p}
                family.append({**labels, "measure": measure, "method": method, "baseline": baseline, **numbers})
            adjusted = holm(np.array([row["p"] for row in family], float))
            rows += [
                row | {"p_holm": p, "verdict": verdict(measure, row["difference"], p)}
                for row, p in zip(family, adjusted, strict=True)
            ]
    numbers_named = ["paired", "difference", "low", "high", "p", "p_holm", "verdict"]
    return pd.DataFrame(rows, columns=[*by, "reference", "measure", "method", "baseline", *numbers_named])


def verdict(measure: str, gap: float, p: float) -> str:
    if not p < LEVEL:
        return UNCLEAR
    direction, better = "higher" if gap > 0 else "lower", MEASURES[measure].better
    return ("better" if direction == better else "worse") if better else direction


def _column(measure: str) -> str:
    return "log_csci" if measure == "csci" else measure


def _scopes(
    metrics: pd.DataFrame, tau: float, by: Sequence[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame, bool]]:
    for key, images in with_log_csci(metrics, tau).groupby(list(by), dropna=False, sort=False):
        labels = dict(zip(by, key, strict=True))
        for reference, own in images.groupby("reference", sort=False):
            yield labels | {"reference": reference}, own, False
        if images["reference"].nunique() > 1:
            yield labels | {"reference": POOLED}, images, True
