"""The Cultural Style Consistency Index of each set of samples."""

from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics import distances
from azulejo.metrics.distances import CELL
from azulejo.metrics.intervals import by_unit, estimate
from azulejo.metrics.space import Space


def with_log_csci(metrics: pd.DataFrame, tau: float) -> pd.DataFrame:
    """The valid images, each with its jackknife pseudo-value of log CSCI.

    Their mean over a set is its log CSCI, and their spread gives its interval. Nothing is resampled,
    so no image is ever its own neighbour.
    """
    valid = metrics[metrics["valid"]]
    intra = valid.groupby([*CELL, "run"], dropna=False)["intra_dist"]
    count, mean = intra.transform("size"), intra.transform("mean")
    pseudo = mean + 2 * (valid["intra_dist"] - mean) * (count - 1) / (count - 2).clip(lower=1)
    return valid.assign(log_csci=-(valid["cluster_dist"] + pseudo) / (2 * tau))


def csci_of(samples: pd.DataFrame, space: Space) -> dict[str, Any]:
    """One set's row of the table. It takes two valid samples, and three for an interval."""
    valid = with_log_csci(samples, space.tau)
    units = by_unit(valid, "log_csci", pooled=False)
    found = estimate(units)
    low, high = np.exp(found.interval) if len(units) > 2 else (np.nan, np.nan)
    d_ref, d_intra = valid["cluster_dist"].mean(), valid["intra_dist"].mean()
    tau = space.tau if space.usable else np.nan
    c_ref, c_intra = np.exp(-d_ref / tau), np.exp(-d_intra / tau)
    note = samples["note"].iloc[0] or ("fewer than two valid samples" if units.empty else "")
    return {
        "n": len(valid),
        "invalid": len(samples) - len(valid),
        "d_ref": d_ref,
        "d_intra": d_intra,
        "tau": tau,
        "c_ref": c_ref,
        "c_intra": c_intra,
        "csci": np.sqrt(c_ref * c_intra),
        "csci_low": low,
        "csci_high": np.minimum(high, 1),
        "diversity": d_intra / tau,
        "space": space.id,
        "note": note,
    }


def csci_table(metrics: pd.DataFrame, space: Space) -> pd.DataFrame:
    cells = metrics.groupby(CELL, dropna=False, sort=False)
    return pd.DataFrame([dict(zip(CELL, cell, strict=True)) | csci_of(samples, space) for cell, samples in cells])


def csci_against(samples: pd.DataFrame, task: str, cluster: pd.DataFrame, space: Space) -> dict[str, Any]:
    """CSCI of any pictures with features, taken as one set, against any cluster."""
    bare = (
        samples.reindex(columns=["image", "valid", "seed", "run"]).fillna({"run": 0}).assign(**dict.fromkeys(CELL, ""))
    )
    measured = [distances.to_cluster(space, own, task, cluster) for _, own in samples.groupby(bare["run"])]
    return csci_of(bare.join(pd.concat(measured)), space)


def real_controls(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    """What real tiles score in place of samples: the domain's training designs, and other domains'."""
    designs = tiles.drop_duplicates("design")
    rows = []
    for task, reference in metrics[["task", "reference"]].drop_duplicates().itertuples(index=False):
        same = designs["domain"] == tiles.at[reference, "domain"]
        for method, samples in (
            ("real_tiles", designs[same & (designs["role"] == "train")]),
            ("other_domain", designs[~same]),
        ):
            if len(samples):
                found = csci_against(samples.head(200), task, distances.cluster_of(tiles, task, reference), space)
                rows.append({"task": task, "method": method, "reference": reference, "prompt": "", **found})
    return pd.DataFrame(rows)
