"""The study's claims, beside what a run measured."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.intervals import holm
from azulejo.metrics.summary import UNCLEAR, verdict

_STRUCTURE = ("ssim", "sym", "seam_ratio")
# A method tests a claim against the method that differs from it in this one setting.
_CLAIMS = {
    "lora": ("LoRA gives style", ("cluster_dist",)),
    "shrink": ("Deep Shrink gives structure", _STRUCTURE),
    "control": ("ControlNet gives structure", _STRUCTURE),
    "structure": ("Priors give structure", ("sym", "seam_ratio")),
}
_OUTCOMES = {"better": "supported", "worse": "contradicted", UNCLEAR: UNCLEAR}


def judge_claims(comparisons: pd.DataFrame, methods: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The comparisons that bear on a claim, corrected once more over all of them together."""
    rows = []
    for row in comparisons.to_dict("records"):
        method, baseline = methods[row["method"]], methods[row["baseline"]]
        changed = [key for key in (*_CLAIMS, "lora_scale", "folder") if method[key] != baseline[key]]
        if len(changed) != 1 or changed[0] not in _CLAIMS or (method[changed[0]] and baseline[changed[0]]):
            continue
        if baseline[changed[0]]:
            row |= {
                "method": row["baseline"],
                "baseline": row["method"],
                "difference": -row["difference"],
                "low": -row["high"],
                "high": -row["low"],
            }
        claim, measures = _CLAIMS[changed[0]]
        if row["measure"] in measures:
            rows.append({"claim": claim, **row})
    table = pd.DataFrame(rows, columns=["claim", *comparisons.columns])
    table["p_holm"] = np.maximum(table["p_holm"].to_numpy(float), holm(table["p"].to_numpy(float)))
    table["verdict"] = [
        _OUTCOMES[verdict(*row)] for row in table[["measure", "difference", "p_holm"]].itertuples(index=False)
    ]
    order = {claim: at for at, (claim, _) in enumerate(_CLAIMS.values())}
    return table.sort_values("claim", key=lambda claims: claims.map(order), kind="stable")
