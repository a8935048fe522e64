"""How the tests of the study's claims came out, in words."""

from typing import Any

import pandas as pd

from azulejo.metrics.catalog import MEASURES

_DEEP_SHRINK = "Deep Shrink gives structure"
_SHOWN_SEEDS = 3


def claim_rows(claims: pd.DataFrame) -> list[dict[str, Any]]:
    """For each claim, size and task, how its tests came out: on single references, and over all of them."""
    rows = []
    for (claim, size, task), tests in claims.groupby(["claim", "size", "task"], sort=False):
        single, pooled = (_tally(tests[(tests["reference"] == "") == wanted]) for wanted in (False, True))
        rows.append({"claim": claim, "size": size, "task": task, "single": single, "pooled": pooled})
    return rows


def deep_shrink_finding(claims: pd.DataFrame, doubled: pd.DataFrame) -> dict[str, Any] | None:
    """A `text` on the sizes at which Deep Shrink helps, and a few `images` at the larger one; None with one size."""
    tests = claims[(claims["claim"] == _DEEP_SHRINK) & (claims["task"] == "text2img") & (claims["measure"] == "sym")]
    if tests["size"].nunique() < 2:
        return None
    sentences = ["Deep Shrink is meant for pictures larger than those that the backbone was trained on."]
    for size, at_size in tests.groupby("size"):
        single = at_size[at_size["reference"] != ""]
        change = f"{single['difference'].mean():+.2f} on the marked references"
        sentences.append(f"At {size} px it {_effect(set(at_size['verdict']))} when drawing from words ({change}).")
    first = doubled[(doubled["reference"] == doubled["reference"].iloc[0]) & (doubled["run"] == 0)]
    images = first.groupby("method", sort=False).head(_SHOWN_SEEDS)
    return {"text": " ".join(sentences), "size": tests["size"].max(), "images": images.to_dict("records")}


def _effect(verdicts: set[str]) -> str:
    if {"supported", "contradicted"} <= verdicts:
        return "helps the symmetry of some tiles and harms that of others"
    if "supported" in verdicts:
        return "helps symmetry"
    return "harms symmetry" if "contradicted" in verdicts else "makes no clear difference to symmetry"


def _tally(tests: pd.DataFrame) -> list[str]:
    lines = []
    for measure, own in tests.groupby("measure", sort=False):
        counts = own["verdict"].value_counts()
        verdicts = [
            f"{verdict} ({count} of {len(own)})" if len(counts) > 1 else str(verdict)
            for verdict, count in counts.items()
        ]
        lines.append(f"{MEASURES[str(measure)].label}: {', '.join(verdicts)}")
    return lines
