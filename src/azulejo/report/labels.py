"""How measures and numbers are worded, the same in figures and pages."""

from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.catalog import MEASURES

ALL_PROMPTS = "all prompts"
CONTROLS = ("copy", "autoencoded", "mirrored", "real_tiles", "other_domain")
_ARROWS = {"higher": "↑", "lower": "↓", "": ""}
MISSING = "–"


def title(measure: str) -> str:
    return f"{MEASURES[measure].label} {_ARROWS[MEASURES[measure].better]}".strip()


def unit(measure: str) -> str:
    return MEASURES[measure].unit


def number(value: Any) -> str:
    if pd.isna(value):
        return MISSING
    if np.isinf(value):
        return "∞"
    return f"{value:.{3 if abs(value) < 1 else 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}"


def with_interval(mean: Any, low: Any, high: Any) -> str:
    return number(mean) if pd.isna(low) else f"{number(mean)} [{number(low)}, {number(high)}]"


def scope(reference: str) -> str:
    """An interval from one reference says nothing of other tiles."""
    return f"{reference} (this tile only)" if reference else "all references"


def setting(task: str, strength: Any) -> str:
    return task if pd.isna(strength) else f"{task}, k = {strength:g}"


def widest(summary: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The pooled rows where a group has several references, and else those of its one reference."""
    pooled = summary["reference"] == ""
    return summary[pooled | ~pooled.groupby([summary[column] for column in by], dropna=False).transform("any")]
