"""Paired comparisons of methods, and what each may be called."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.intervals import LEVEL, Estimate, by_unit, difference, holm
from azulejo.metrics.settings import MIN_REFERENCES
from azulejo.metrics.summary import POOLED, column_of, scopes

UNCLEAR, TOO_FEW, FORCED = "no clear difference", "too few references", "true by construction"
_NUMBERS = ["paired", "references", "difference", "low", "high", "p"]


def compare(
    metrics: pd.DataFrame,
    tau: float,
    by: Sequence[str] = ("task", "strength"),
    gaps: Mapping[str, pd.DataFrame] | None = None,
    forced: Mapping[str, Collection[str]] | None = None,
) -> pd.DataFrame:
    """Each later method minus each earlier one, with Holm's correction over the pairs of one measure.

    The difference in CSCI is that of its logarithm. `gaps` has each method's style gap by design, and `forced` the
    measures that a method sets by construction.
    """
    table, fixed = differences(metrics, tau, by, gaps), forced or {}
    pairs = table[["measure", "method", "baseline"]].itertuples(index=False)
    untested = np.array([any(measure in fixed.get(name, ()) for name in names) for measure, *names in pairs], bool)
    table["p"] = table["p"].mask(untested)
    families = table.groupby([*by, "reference", "measure"], dropna=False)["p"]
    table["p_holm"] = families.transform(lambda p: holm(p.to_numpy(float)))
    return table.assign(verdict=np.where(untested, FORCED, verdicts(table, by)))


def differences(
    metrics: pd.DataFrame, tau: float, by: Sequence[str], gaps: Mapping[str, pd.DataFrame] | None = None
) -> pd.DataFrame:
    """The same without correction or verdict."""
    rows = []
    for labels, images, pooled in scopes(metrics, tau, by):
        methods = dict(list(images.groupby("method", sort=False)))
        unseeded = set() if pooled else {name for name, own in methods.items() if own["seed"].isna().any()}
        for measure in (name for name, entry in MEASURES.items() if entry.compared):
            if column_of(measure) in images:
                units = {name: by_unit(samples, column_of(measure), pooled) for name, samples in methods.items()}
            elif gaps and measure == "style_gap" and pooled and labels["task"] == "text2img":
                units = {name: gaps[name] for name in methods if name in gaps}
            else:
                continue
            rows += [labels | row for row in _pairs(measure, units, pooled, unseeded)]
    return pd.DataFrame(rows, columns=[*by, "reference", "measure", "method", "baseline", *_NUMBERS])


def verdicts(table: pd.DataFrame, by: Sequence[str]) -> list[str]:
    """For each row, from its `p_holm`. A difference in CSCI counts only if the distance to the cluster shares it."""
    pair = [*by, "reference", "method", "baseline"]
    nearer = table.loc[(table["measure"] == "cluster_dist") & (table["p_holm"] < LEVEL), [*pair, "difference"]]
    rows = table.merge(nearer, "left", pair, suffixes=("", "_in_distance")).to_dict("records")
    return [
        ("higher from lower diversity alone" if row["difference"] > 0 else "lower from higher diversity alone")
        if row["measure"] == "csci"
        and row["p_holm"] < LEVEL
        and not row["difference"] * row["difference_in_distance"] < 0
        else verdict(row)
        for row in rows
    ]


def verdict(row: Mapping[Any, Any]) -> str:
    if not row["p_holm"] < LEVEL:
        return TOO_FEW if row["reference"] == POOLED and row["references"] < MIN_REFERENCES else UNCLEAR
    measure, direction = MEASURES[row["measure"]], "higher" if row["difference"] > 0 else "lower"
    if not measure.better or (measure.rewards_sameness and row["task"] == "text2img"):
        return direction
    return "better" if direction == measure.better else "worse"


def _pairs(
    measure: str, units: Mapping[str, pd.DataFrame], pooled: bool, unseeded: Collection[str]
) -> Iterator[dict[str, Any]]:
    lowest, highest = MEASURES[measure].range
    span = np.inf if measure == "csci" else highest - lowest
    for baseline, method in combinations([name for name in units if len(units[name])], 2):
        paired = baseline not in unseeded and method not in unseeded
        found = difference(units[method], units[baseline], paired)
        if measure == "csci" and not pooled and min(len(units[method]), len(units[baseline])) < 3:
            found = Estimate(found.mean)
        references = len(units[method].index.intersection(units[baseline].index)) if pooled else 1
        numbers = paired, references, found.mean, *found.interval_within((-span, span)), found.p
        yield {"measure": measure, "method": method, "baseline": baseline, **dict(zip(_NUMBERS, numbers, strict=True))}
