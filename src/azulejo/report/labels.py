"""How measures and numbers are worded, the same in figures and pages."""

from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.catalog import MEASURES

ALL_PROMPTS = "all prompts"
CONTROLS = ("copy", "autoencoded", "mirrored", "real_tiles", "other_domain")
_ARROWS = {"higher": "↑", "lower": "↓", "": ""}
_TILE_SETS = {"real_tiles": "training tiles", "other_domain": "other domains' tiles", "unseen_tiles": "unseen tiles"}
MISSING = "–"
CSCI_AXIS = "CSCI (0 to 1; sameness raises it)"


def title(measure: str) -> str:
    entry = MEASURES[measure]
    return f"{entry.label} {'' if entry.rewards_sameness else _ARROWS[entry.better]}".strip()


def name(measure: str) -> str:
    return MEASURES[measure].label


def method(key: str) -> str:
    """The collection's own tiles may be synthetic, so the reader is never told that they are real."""
    return _TILE_SETS.get(key, key)


def gap_verdict(verdict: str, differs_in: str) -> str:
    return f"{verdict} in {differs_in.replace('color', 'colour')}" if differs_in else verdict


def p_value(p: Any) -> str:
    return "< 0.001" if p < 0.001 else number(p)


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


def scope(reference: str, count: int = 0) -> str:
    """An interval from one reference says nothing of other tiles."""
    return f"{reference} (this tile only)" if reference else f"{count or 'all'} references"


def setting(task: str, strength: Any) -> str:
    return task if pd.isna(strength) else f"{task}, k = {strength:g}"


def widest(summary: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The pooled rows where a group has several references, and else those of its one reference."""
    pooled = summary["reference"] == ""
    return summary[pooled | ~pooled.groupby([summary[column] for column in by], dropna=False).transform("any")]
