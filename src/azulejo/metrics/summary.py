"""Means with intervals."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.csci import with_log_csci
from azulejo.metrics.intervals import by_unit, estimate

# The `reference` of a row that pools them all; no id can be empty.
POOLED = ""
_NUMBERS = ["n", "references", "infinite", "mean", "sd", "low", "high"]


def summarise(
    metrics: pd.DataFrame, tau: float, by: Sequence[str] = ("task", "strength"), measures: Collection[str] = MEASURES
) -> pd.DataFrame:
    """A row per method, measure and marked reference, and pooled over all references. CSCI's mean is geometric."""
    rows = [
        {**labels, "method": method, "measure": measure, **_numbers(samples, measure, pooled)}
        for labels, images, pooled in scopes(metrics, tau, by)
        for method, samples in images.groupby("method", sort=False)
        for measure in measures
        if column_of(measure) in samples and samples[column_of(measure)].notna().any()
    ]
    return pd.DataFrame(rows, columns=[*by, "reference", "method", "measure", *_NUMBERS])


def column_of(measure: str) -> str:
    return "log_csci" if measure == "csci" else measure


def marked(metrics: pd.DataFrame) -> pd.DataFrame:
    """Without the designs that join with a few seeds."""
    return metrics[~metrics["joined"]] if "joined" in metrics else metrics


def scopes(metrics: pd.DataFrame, tau: float, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame, bool]]:
    """The labels and valid images of each marked reference and then of all, and whether they are pooled."""
    for key, images in with_log_csci(metrics, tau).groupby(list(by), dropna=False, sort=False):
        labels = dict(zip(by, key, strict=True))
        for reference, own in marked(images).groupby("reference", sort=False):
            yield labels | {"reference": reference}, own, False
        if images["reference"].nunique() > 1:
            yield labels | {"reference": POOLED}, images, True


def _numbers(samples: pd.DataFrame, measure: str, pooled: bool) -> dict[str, float]:
    values, units = samples[column_of(measure)].to_numpy(float), by_unit(samples, column_of(measure), pooled)
    found, finite = estimate(units), values[np.isfinite(values)]
    mean, deviation, interval = found.mean if len(finite) else np.inf, pd.Series(finite).std(), found.interval
    if measure == "csci":
        mean, deviation, interval = np.exp(mean), np.nan, interval if pooled or len(units) > 2 else (np.nan, np.nan)
    with np.errstate(over="ignore"):
        low, high = np.clip(np.exp(interval) if measure == "csci" else interval, *MEASURES[measure].range)
    counts = len(finite), len(units) if pooled else 1, int(np.isinf(values).sum())
    return dict(zip(_NUMBERS, (*counts, mean, deviation, low, high), strict=True))
