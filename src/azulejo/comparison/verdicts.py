"""B minus A, method by method."""

from dataclasses import replace

import numpy as np
import pandas as pd

from azulejo.comparison.pairing import KEY
from azulejo.comparison.run import Run
from azulejo.metrics import matched
from azulejo.metrics.claims import forced_measures
from azulejo.metrics.comparisons import differences, verdicts
from azulejo.metrics.distances import add_distances
from azulejo.metrics.intervals import holm
from azulejo.metrics.space import Space

SAME = "same images"
_BY = ("task", "strength", "name")


def compared(runs: dict[str, Run], images: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> dict[str, pd.DataFrame]:
    """The tables `metrics`, `style_gap` and `differences`."""
    metrics = pd.concat([add_distances(own, tiles, space, {}) for _, own in images.groupby("side")])
    metrics = metrics.drop(columns=["nearest_train", "nearest_tile"])
    forced = [forced_measures(run.config["methods"]) for run in runs.values()]
    found, gaps = [], []
    moved = images[images.groupby(KEY, dropna=False)["picture"].transform("nunique") > 1]
    for name, own in images.assign(name=images["method"], method=images["side"]).groupby("name", sort=False):
        sets, scores = matched.matches(own, tiles), metrics.loc[own.index].assign(name=name, method=own["method"])
        table = differences(scores, space.tau, _BY, matched.gap_units(sets, space))
        table = table[~table["measure"].isin({measure for side in forced for measure in side.get(str(name), ())})]
        same = ~table["task"].isin(moved.loc[moved["method"] == name, "task"])
        found.append(table.assign(p=table["p"].mask(same), same=same))
        gaps += [replace(one, method=f"{name} ({one.method})") for one in sets]
    table = pd.concat(found, ignore_index=True)
    families = table.groupby(["task", "strength", "reference", "measure"], dropna=False)["p"]
    table["p_holm"] = families.transform(lambda p: holm(p.to_numpy(float)))
    table["verdict"] = np.where(table.pop("same"), SAME, verdicts(table, _BY))
    table = table.drop(columns=["method", "baseline", "paired"]).rename(columns={"name": "method"})
    style_gap = matched.gap_table(gaps, tiles, space).query("method != 'other_domain'")
    return {"metrics": metrics, "style_gap": style_gap, "differences": table}
