"""How the ranking by CSCI moves with StyleDist's weights and with tau."""

from itertools import product

import numpy as np
import pandas as pd

from azulejo.metrics.distances import CELL, CLUSTER_PARTS, INTRA_PARTS
from azulejo.metrics.space import PARTS, Space, real_pairs, weighted_median

TAU_FACTORS = (0.25, 0.5, 1, 2, 4)
_WEIGHTINGS = [np.array(thirds) / 3 for thirds in product(range(3, -1, -1), repeat=3) if sum(thirds) == 3]


def ranking(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    """CSCI (the geometric mean over sets) and rank of each method, with tau refitted for each weighting."""
    columns = ["task", "method", *PARTS, "tau_factor", "in_use", "csci", "rank"]
    known = metrics[metrics["valid"]].dropna(subset=CLUSTER_PARTS + INTRA_PARTS)
    if known.empty:
        return pd.DataFrame(columns=columns)
    cells = known.groupby(CELL, dropna=False, sort=False)[CLUSTER_PARTS + INTRA_PARTS].mean()
    means = cells.groupby(["task", "method"], sort=False).mean()
    spreads = (means[CLUSTER_PARTS].to_numpy() + means[INTRA_PARTS].to_numpy()) / space.medians
    pairs, shares = real_pairs(space, tiles)
    choices = [(np.array(space.weights), space.tau, True)]
    choices += [
        (weights, weighted_median(pairs / space.medians @ weights, shares), False)
        for weights in _WEIGHTINGS
        if not np.allclose(weights, space.weights)
    ]
    tables = []
    for (weights, tau, in_use), factor in product(choices, TAU_FACTORS):
        table = means.index.to_frame(index=False).assign(
            **dict(zip(PARTS, weights, strict=True)), tau_factor=factor, in_use=in_use
        )
        table["csci"] = np.exp(-spreads @ weights / (2 * tau * factor))
        tables.append(table.assign(rank=table.groupby("task")["csci"].rank(method="min", ascending=False).astype(int)))
    return pd.concat(tables, ignore_index=True)[columns]
