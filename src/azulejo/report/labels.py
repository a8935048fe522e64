"""How measures and numbers are worded, the same in figures and pages."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics.catalog import MEASURES

ALL_PROMPTS = "all prompts"
CONTROLS = ("copy", "autoencoded", "mirrored", "real_tiles", "other_domain")
_ARROWS = {"higher": "↑", "lower": "↓", "": ""}
# The collection's own tiles may be synthetic, so the reader is never told that they are real.
_OF_CONTROLS = {"real_tiles": "training tiles", "other_domain": "other domains' tiles", "unseen_tiles": "unseen tiles"}
_OF_CONTROLS |= {"copy": "the input itself", "autoencoded": "the input, autoencoded", "mirrored": "mirrored afterwards"}
_ONE_TILE = " (this tile only)"
TASKS = {"img2img": "Redrawing a tile", "text2img": "Drawing from words"}
MISSING = "–"
CSCI_AXIS = "CSCI (0 to 1; sameness raises it)"


@dataclass(frozen=True)
class Names:
    """The labels of methods and of tiles, by their names and ids."""

    methods: Mapping[str, str] = field(default_factory=dict)
    tiles: Mapping[str, str] = field(default_factory=dict)

    def method(self, name: str) -> str:
        return self.methods.get(name) or _OF_CONTROLS.get(name, name)

    def tile(self, name: str) -> str:
        return self.tiles.get(name, name)

    def scope(self, text: str) -> str:
        return self.tile(text.removesuffix(_ONE_TILE)) + _ONE_TILE if text.endswith(_ONE_TILE) else text


def title(measure: str) -> str:
    entry = MEASURES[measure]
    return f"{entry.label} {'' if entry.rewards_sameness else _ARROWS[entry.better]}".strip()


def name(measure: str) -> str:
    return MEASURES[measure].label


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
    return reference + _ONE_TILE if reference else f"{count or 'all'} references"


def setting(task: str, strength: Any) -> str:
    return task if pd.isna(strength) else f"{task}, k = {strength:g}"


def widest(summary: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The pooled rows where a group has several references, and else those of its one reference."""
    pooled = summary["reference"] == ""
    return summary[pooled | ~pooled.groupby([summary[column] for column in by], dropna=False).transform("any")]


def template(prompt: str) -> str:
    """With its slots in square brackets, as print shows words that vary."""
    return re.sub(r"\{(\w+)\}", r"[\1]", prompt)
