"""Figures of the main study."""

import textwrap
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from azulejo.metrics.catalog import MEASURES
from azulejo.report import labels
from azulejo.report.style import COLOURS, INK, Look, bars, blank, panels

_PANELS = {
    "img2img": ("ssim", "psnr", "sym", "delta_e", "seam_laid", "texture_dist", "color_dist", "style_dist"),
    "text2img": (
        "sym",
        "sym_tolerant",
        "seam_ratio",
        "detail",
        "texture_dist",
        "color_dist",
        "cluster_dist",
        "nearest_train",
    ),
}
_REFERENCES_SHOWN = 4
_ROW = ["reference", "strength", "method"]
_REAL_LINES = {"real_tiles": ("--", "training tiles"), "other_domain": (":", "other domains' tiles")}


def csci_bars(summary: pd.DataFrame, csci: pd.DataFrame, look: Look) -> Figure:
    """Figure 3."""
    scores, tasks = _grouped(summary[summary["measure"] == "csci"], look), list(csci["task"].unique())
    figure, axes = panels(1, len(tasks), 8, 3.4, sharey=True)
    palette = look.palette(scores["method"])
    for panel, task in zip(axes, tasks, strict=True):
        own, sets = scores[scores["task"] == task], csci[csci["task"] == task]
        if own.empty:
            blank(panel, textwrap.fill(f"No CSCI: {sets['note'].iloc[0]}", 36))
        else:
            bars(panel, own, palette)
        for method, (dashes, _) in _REAL_LINES.items():
            _mark(panel, own, sets[sets["method"] == method].set_index("reference")["csci"], dashes)
        panel.set(title=_setting(own, task), ylim=(0, 1.02))
    axes[0].set_ylabel(labels.CSCI_AXIS)
    look.legend(
        figure,
        palette,
        *(
            Line2D([], [], color=INK, ls=dashes, label=name)
            for method, (dashes, name) in _REAL_LINES.items()
            if method in set(csci["method"])
        ),
    )
    figure.suptitle("Cultural Style Consistency Index, with 95% intervals for each reference tile")
    return figure


def measure_panels(summary: pd.DataFrame, real: pd.DataFrame, task: str, look: Look) -> Figure:
    """Figure 4 for img2img, and its counterpart for text2img."""
    own = _grouped(summary[(summary["task"] == task) & summary["method"].isin(look.methods)], look)
    figure, axes = panels(2, 4, 9.5, 5.4)
    palette = look.palette(own["method"])
    for panel, measure in zip(axes, _PANELS[task], strict=True):
        values = own[own["measure"] == measure]
        low, high = ((values["mean"] + sign * values["sd"]).clip(*MEASURES[measure].range) for sign in (-1, 1))
        _measure_panel(panel, measure, values.assign(low=low, high=high), real, palette)
    look.legend(figure, palette, Line2D([], [], color=INK, ls="--", label="the reference itself"))
    heading = f"{_setting(own, task)}: mean and standard deviation over samples (arrows point to better)"
    figure.suptitle(f"{heading}\n{look.hint_remark}".strip(), size=10)
    return figure


def own_panels(summary: pd.DataFrame, real: pd.DataFrame, measures: list[str], look: Look) -> Figure:
    """A row for each of the user's measures, and a column for each task."""
    shown = summary[summary["method"].isin(look.methods)]
    tasks, palette = list(shown["task"].unique()), look.palette(shown["method"])
    figure, axes = panels(len(measures), len(tasks), 8, 0.9 + 2.4 * len(measures))
    for panel, (measure, task) in zip(axes, product(measures, tasks), strict=True):
        values = shown[(shown["measure"] == measure) & (shown["task"] == task)]
        values = pd.concat([_grouped(values, look), values[values["reference"] == ""]]).drop_duplicates(_ROW)
        _measure_panel(panel, measure, values.assign(group=_names(values, look)), real, palette)
        panel.set_title(f"{task}: {labels.title(measure)}")
    look.legend(figure, palette, Line2D([], [], color=INK, ls="--", label="the reference itself"))
    figure.suptitle("Means with 95% intervals")
    return figure


def ranking_panels(ranking: pd.DataFrame, look: Look) -> Figure:
    tasks = list(ranking["task"].unique())
    figure, axes = panels(max(1, len(tasks)), 2, 9, 0.6 + 2.6 * max(1, len(tasks)), width_ratios=(2.4, 1))
    if not tasks:
        for panel in axes:
            blank(panel, "No CSCI to rank")
    palette = look.palette(ranking["method"])
    for task, by_weights, by_tau in zip(tasks, axes[::2], axes[1::2], strict=False):
        own = ranking[ranking["task"] == task]
        fitted = own[own["tau_factor"] == 1]
        names = [
            f"{row.texture:.2f}\n{row.color:.2f}\n{row.semantic:.2f}" + ("\nin use" if row.in_use else "")
            for row in fitted.itertuples()
        ]
        ranks = fitted.assign(weights=names).pivot_table("rank", "method", "weights", sort=False)
        _rank_grid(by_weights, ranks.rename(look.names.method))
        by_weights.set(title=f"{task}: rank by CSCI (1 is highest)", xlabel="weights of texture, colour and semantics")
        for method, line in own[own["in_use"]].groupby("method", sort=False):
            by_tau.plot(line["tau_factor"], line["csci"], "o-", color=palette[str(method)], markersize=4)
        factors = own["tau_factor"].unique()
        by_tau.set(xscale="log", xlabel="tau, as a multiple of its value", ylabel="CSCI", ylim=(0, 1))
        by_tau.set_xticks(factors, [f"{factor:g}" for factor in factors])
        by_tau.minorticks_off()
    look.legend(figure, palette)
    return figure


def loss_curve(losses: list[float], checked_steps: list[int], validation_losses: list[float]) -> Figure:
    figure, (axes, *others) = panels(1, 1 + bool(validation_losses), 8 if validation_losses else 5, 2.8)
    steps, window = np.arange(1, len(losses) + 1), max(1, len(losses) // 10)
    axes.plot(steps, losses, color=COLOURS[1], linewidth=0.5, label="each step")
    axes.plot(steps, pd.Series(losses).rolling(window, center=True).mean(), color=COLOURS[4], label=f"mean of {window}")
    axes.set(title="Training tiles", xlabel="training step", ylabel="denoising loss (MSE, ↓ is better)")
    axes.margins(y=0.15)
    axes.legend(loc="upper right", ncols=2, frameon=False, borderaxespad=0)
    for panel in others:
        panel.plot(checked_steps, validation_losses, "o-", color=COLOURS[5])
        panel.set(title="Validation designs", xlabel="checkpoint (0 is before training)", xticks=checked_steps)
    return figure


def _rank_grid(axes: Axes, ranks: pd.DataFrame) -> None:
    rows, columns = ranks.shape
    axes.pcolormesh(range(columns), range(rows), ranks, cmap="Blues_r", vmin=1, vmax=max(2, rows), edgecolors="white")
    for (row, column), rank in np.ndenumerate(ranks):
        axes.text(
            column, row, f"{rank:g}", ha="center", va="center", color="white" if rank <= (rows + 1) / 2.5 else INK
        )
    axes.set_xticks(range(columns), ranks.columns, size=7)
    axes.set_yticks(range(rows), ranks.index, size=7)
    axes.set(frame_on=False, ylim=(rows - 0.5, -0.5))


def _measure_panel(
    panel: Axes, measure: str, values: pd.DataFrame, real: pd.DataFrame, palette: dict[str, str]
) -> None:
    bars(panel, values, palette)
    if measure in real:
        _mark(panel, values, real.set_index("reference")[measure].drop("", errors="ignore"), "--")
    panel.set(title=labels.title(measure), ylabel=labels.unit(measure))
    panel.tick_params("x", labelsize=7)


def _grouped(summary: pd.DataFrame, look: Look) -> pd.DataFrame:
    """A group of bars per reference, or one for all where they are many; and per strength, if several."""
    many = summary["reference"].nunique() > _REFERENCES_SHOWN + 1
    shown = summary[(summary["reference"] == "") == many]
    return shown.assign(group=_names(shown, look))


def _names(summary: pd.DataFrame, look: Look) -> list[str]:
    several = summary["strength"].nunique() > 1
    return [
        textwrap.fill(look.names.tile(reference) or "all references", 14)
        + (f"\nk = {strength:g}" if several and pd.notna(strength) else "")
        for reference, strength in zip(summary["reference"], summary["strength"], strict=True)
    ]


def _setting(table: pd.DataFrame, task: str) -> str:
    strengths = table["strength"].dropna().unique()
    return labels.setting(task, strengths[0] if len(strengths) == 1 else None)


def _mark(axes: Axes, table: pd.DataFrame, values: "pd.Series[float]", dashes: str) -> None:
    """A line across each reference's group of bars."""
    for place, reference in enumerate(table.drop_duplicates("group")["reference"]):
        if np.isfinite(value := values.get(reference, np.nan)):
            axes.plot([place - 0.45, place + 0.45], [value] * 2, color=INK, ls=dashes, linewidth=0.9, scalex=False)
