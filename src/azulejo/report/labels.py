"""How measures and numbers are worded, the same in figures and pages."""

from typing import Any

import numpy as np
import pandas as pd

ALL_PROMPTS = "all prompts"
CONTROLS = ("copy", "autoencoded", "mirrored", "real_tiles", "other_domain")
# Name, unit, and the better direction where there is one.
MEASURES = {
    "csci": ("CSCI", "0 to 1", "↑"),
    "ssim": ("SSIM", "index", "↑"),
    "psnr": ("PSNR", "dB", "↑"),
    "sym": ("Symmetry", "index, 1 is exact", "↑"),
    "delta_e": ("Colour difference", "ΔE*ab", "↓"),
    "seam_mse": ("Seam error", "MSE, 8-bit levels²", "↓"),
    "texture_dist": ("Texture distance", "standard deviations", "↓"),
    "color_dist": ("Colour distance", "L2 of histograms", "↓"),
    "semantic_dist": ("Semantic distance", "L2 of embeddings", "↓"),
    "style_dist": ("StyleDist", "real-pair medians", "↓"),
    "cluster_dist": ("StyleDist to cluster", "real-pair medians", "↓"),
    "sym_tolerant": ("Tolerant symmetry", "correlation", "↑"),
    "seam_cross": ("Central cross seam", "MSE, 8-bit levels²", "↓"),
    "seam_ratio": ("Seam ratio", "seam / inside", "↓"),
    "detail": ("Detail", "luma gradient²", ""),
    "nearest_train": ("Nearest training tile", "real-pair medians", ""),
}
MISSING = "–"


def title(measure: str) -> str:
    name, _, better = MEASURES[measure]
    return f"{name} {better}".strip()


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
