"""The study's claims, beside what a run measured."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.comparisons import FORCED, verdict
from azulejo.metrics.intervals import holm

_STRUCTURE = ("ssim", "sym", "seam_ratio")
# A method tests a claim against the method that differs from it in the claim's one setting.
# In img2img the distance to the cluster is that to the input, so it says nothing of style in general.
_CLAIMS: dict[str, tuple[str, dict[str, tuple[str, ...]]]] = {
    "LoRA gives style": ("lora", {"text2img": ("style_gap",)}),
    "LoRA keeps nearer to the input": ("lora", {"img2img": ("cluster_dist",)}),
    "Deep Shrink gives structure": ("shrink", {"img2img": _STRUCTURE, "text2img": _STRUCTURE}),
    "ControlNet gives structure": ("control", {"img2img": _STRUCTURE, "text2img": _STRUCTURE}),
    "Priors give structure": ("structure", {"img2img": _STRUCTURE[1:], "text2img": _STRUCTURE[1:]}),
}
_SETTINGS = ("lora", "network", "shrink", "control", "structure", "lora_scale", "checkpoint", "folder")
_OUTCOMES = {"better": "supported", "worse": "contradicted"}


def forced_measures(methods: Mapping[str, Mapping[str, Any]]) -> dict[str, list[str]]:
    """What each method has by construction, so that no test of it could fail."""
    structures = {name: method["structure"] for name, method in methods.items() if method["structure"]}
    # The methods of an earlier release, which `azulejo compare` reads, do not have this key.
    networks = {
        name: ["sym", "sym_tolerant", "seam_ratio"] for name, method in methods.items() if method.get("network")
    }
    return networks | {
        name: ["sym", "sym_tolerant"] * own["exact"] + ["seam_ratio"] * bool(own["exact"] or own["seams"])
        for name, own in structures.items()
    }


def judge_claims(by_size: Mapping[int, pd.DataFrame], methods: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The comparisons that bear on a claim, corrected once more over all of them together.

    `by_size` has the comparisons of the images of each size in pixels, the study's own first.
    """
    rows, (own_size, comparisons) = [], next(iter(by_size.items()))
    for row in (row | {"size": size} for size, table in by_size.items() for row in table.to_dict("records")):
        method, baseline = methods[row["method"]], methods[row["baseline"]]
        changed = [key for key in _SETTINGS if method[key] != baseline[key]]
        if len(changed) != 1 or (method[changed[0]] and baseline[changed[0]]):
            continue
        if row["size"] != own_size and changed != ["shrink"]:
            continue
        if baseline[changed[0]]:
            row |= {
                "method": row["baseline"],
                "baseline": row["method"],
                "difference": -row["difference"],
                "low": -row["high"],
                "high": -row["low"],
            }
        rows += [
            {"claim": claim, **row}
            for claim, (setting, measures) in _CLAIMS.items()
            if setting == changed[0] and row["measure"] in measures.get(row["task"], ())
        ]
    table = pd.DataFrame(rows, columns=["claim", "size", *comparisons.columns])
    table["p_holm"] = np.maximum(table["p_holm"].to_numpy(float), holm(table["p"].to_numpy(float)))
    said = [FORCED if row["verdict"] == FORCED else verdict(row) for row in table.to_dict("records")]
    table["verdict"] = [_OUTCOMES.get(words, words) for words in said]
    return table.sort_values("claim", key=lambda claims: claims.map(list(_CLAIMS).index), kind="stable")
