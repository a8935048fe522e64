"""Figures of the experiments."""

import textwrap
from pathlib import Path

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from azulejo.files.png import read_png
from azulejo.report import labels
from azulejo.report.style import COLOURS, INK, Look, bars, blank, panels

_CURVES = ("ssim", "sym", "seam_ratio", "texture_dist")
_MOTIF_PANELS = (("img2img", "ssim"), ("img2img", "style_dist"), ("text2img", "style_dist"), ("text2img", "csci"))
_ROWS_SHOWN = 4


def noise_curves(summary: pd.DataFrame, look: Look) -> Figure:
    scopes = _scopes(summary)
    figure, axes = panels(len(scopes), len(_CURVES), 9.5, 0.8 + 2.2 * len(scopes), sharex=True)
    palette = look.palette(summary["method"])
    for at, panel in enumerate(axes):
        reference, measure = scopes[at // len(_CURVES)], _CURVES[at % len(_CURVES)]
        own = summary[(summary["reference"] == reference) & (summary["measure"] == measure)]
        for method, line in own.sort_values("strength").groupby("method"):
            panel.fill_between(
                line["strength"], line["low"], line["high"], color=palette[str(method)], alpha=0.2, linewidth=0
            )
            panel.plot(line["strength"], line["mean"], "o-", color=palette[str(method)], markersize=3)
        panel.set(
            title=f"{labels.title(measure)}\n{look.names.tile(reference) or 'all references'}",
            ylabel=labels.unit(measure),
            xticks=summary["strength"].unique(),
        )
    for panel in axes[-len(_CURVES) :]:
        panel.set_xlabel("strength k")
    look.legend(figure, palette)
    figure.suptitle("Means with 95% intervals (arrows point to better)")
    return figure


def noise_trade_off(summary: pd.DataFrame, look: Look) -> Figure:
    means = (
        labels.widest(summary, ["task"]).pivot_table("mean", ["method", "strength"], "measure").reindex(columns=_CURVES)
    )
    figure, axes = panels(1, 2, 8, 3.6)
    palette = look.palette(summary["method"])
    for panel, measure in zip(axes, ("seam_ratio", "texture_dist"), strict=True):
        for method, line in means.groupby("method"):
            strengths = line.index.get_level_values("strength").to_numpy()
            panel.plot(line["ssim"], line[measure], color=palette[str(method)], linewidth=1)
            panel.scatter(line["ssim"], line[measure], 120 * strengths**2, palette[str(method)])
        panel.set(xlabel="SSIM ↑ (structure kept)", ylabel=f"{labels.title(measure)}\n({labels.unit(measure)})")
    look.legend(figure, palette)
    figure.suptitle("The trade-off: larger dots are higher strengths, and the bottom right is best")
    return figure


def noise_strip(metrics: pd.DataFrame, tiles: pd.DataFrame, results: Path, look: Look) -> Figure:
    """The first seed of the first reference."""
    reference = metrics["reference"].iloc[0]
    first = metrics[metrics["reference"] == reference].drop_duplicates(["method", "strength"])
    methods, columns = list(look.palette(first["method"])), first["strength"].nunique() + 1
    figure, axes = panels(len(methods), columns, 1.3 * columns, 1.3 * len(methods) + 0.2)
    for row, method in enumerate(methods):
        own = first[first["method"] == method].sort_values("strength")
        pictures = zip(
            ["input", *(f"k = {k:g}" for k in own["strength"])], [tiles["image"][reference], *own["image"]], strict=True
        )
        for panel, (name, image) in zip(axes[row * columns :], pictures, strict=False):
            panel.imshow(read_png(results / image), interpolation="none")
            panel.set(xticks=[], yticks=[], frame_on=False, title=name if row == 0 else "")
        axes[row * columns].set_ylabel(textwrap.fill(look.names.method(method), 14))
    figure.suptitle(
        textwrap.fill(
            " · ".join(filter(None, [reference, tiles["credit"][reference], tiles["license"][reference]])), 130
        ),
        size=6,
    )
    return figure


def protocol_bars(scores: pd.DataFrame, prompts: list[str], look: Look) -> Figure:
    names = {prompt: f"prompt {at}" for at, prompt in enumerate(prompts, 1)} | {labels.ALL_PROMPTS: labels.ALL_PROMPTS}
    shown = labels.widest(scores, ["symmetry"])
    classes, palette = sorted(shown["symmetry"].unique()), look.palette(shown["method"])
    figure, axes = panels(max(1, len(classes)), 1, 8, 0.9 + 2.2 * max(1, len(classes)))
    if not classes:
        blank(axes[0], "No CSCI: too few held-out designs")
    for panel, symmetry in zip(axes, classes, strict=False):
        own = shown[shown["symmetry"] == symmetry]
        bars(panel, own.assign(group=own["template"].map(names)), palette, list(names.values()))
        panel.set(
            title=f"Symmetry {symmetry}: {look.names.scope(labels.scope(own['reference'].iloc[0]))}",
            ylabel=labels.CSCI_AXIS,
        )
    look.legend(figure, palette)
    return figure


def motif_bars(summary: pd.DataFrame, look: Look) -> Figure:
    shown = labels.widest(summary, ["task", "motif"])
    figure, axes = panels(2, 2, 9.5, 5.6)
    palette = look.palette(shown["method"])
    for panel, (task, measure) in zip(axes, _MOTIF_PANELS, strict=True):
        own = shown[(shown["task"] == task) & (shown["measure"] == measure)]
        names = own["motif"] + own["reference"].map(lambda reference: "\n(one tile)" if reference else "")
        bars(panel, own.assign(group=names).sort_values("group"), palette)
        panel.set(title=f"{task}: {labels.title(measure)}", ylabel=labels.unit(measure))
        panel.set_ylim(0, 1.6 * own["mean"].max() if len(own) else 1)
        panel.tick_params("x", labelsize=7)
    look.legend(figure, palette)
    figure.suptitle("Held-out tiles by motif, with 95% intervals (arrows point to better)")
    return figure


def domain_heatmap(matrix: pd.DataFrame) -> Figure:
    table = matrix.assign(
        trained_on=matrix["trained_on"].replace("", "no LoRA"),
        text=list(map(_cell, matrix["csci"], matrix["csci_low"], matrix["csci_high"])),
    )
    values, texts = (table.pivot(index="trained_on", columns="domain", values=column) for column in ("csci", "text"))
    figure, (axes,) = panels(1, 1, 2.4 + 1.4 * values.shape[1], 1.2 + 0.6 * len(values))
    top = max(0.01, values.fillna(0).to_numpy().max())
    sns.heatmap(
        values,
        annot=texts,
        fmt="",
        cmap="Blues",
        vmin=0,
        vmax=top,
        linewidths=1,
        cbar_kws={"label": "CSCI"},
        ax=axes,
    )
    axes.set(
        xlabel="compared with the tiles of",
        ylabel="LoRA trained on",
        title="CSCI with 95% intervals; blank where too few designs are held out",
    )
    axes.tick_params(rotation=0)
    return figure


def style_map(points: pd.DataFrame, kept: float) -> Figure:
    figure, (axes,) = panels(1, 1, 6.5, 4.6)
    if points["x"].isna().all():
        blank(axes, "No style space: too few designs")
        return figure
    named = points.replace({"domain": {"": "no LoRA"}, "kind": {"real": "collection"}})
    palette = dict(zip(sorted(set(points["domain"]) - {""}), COLOURS[::-1] * len(points), strict=False)) | {
        "no LoRA": "#8c8c8c"
    }
    sns.scatterplot(
        named,
        x="x",
        y="y",
        hue="domain",
        style="kind",
        palette=palette,
        markers={"collection": "o", "generated": "X"},
        s=45,
        ax=axes,
    )
    sns.move_legend(axes, "center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes.set(
        aspect="equal",
        xlabel="first axis (StyleDist)",
        ylabel="second axis (StyleDist)",
        title=f"The style space; these two axes keep {kept:.0%} of its spread",
    )
    return figure


def agreement_bars(agreement: pd.DataFrame, simulated: bool) -> Figure:
    figure, axes = panels(1, 2, 8.5, 3, sharey=True)
    for panel, (statistic, own) in zip(axes, agreement.groupby("statistic"), strict=True):
        panel.barh(own["distance"], own["mean"].fillna(0), color=COLOURS[1])
        panel.hlines(own["distance"], own["low"], own["high"], color=INK, linewidth=0.9)
        panel.set_xlabel(f"{statistic} (↑ is better)")
    axes[0].axvline(0.5, color=INK, ls=":", linewidth=0.9)
    axes[0].invert_yaxis()
    figure.suptitle(
        "SIMULATED RATERS: NOT FINDINGS" if simulated else "Agreement with raters, with 95% intervals over raters"
    )
    return figure


def _cell(mean: float, low: float, high: float) -> str:
    return labels.with_interval(mean, low, high).replace(" ", "\n", 1)


def _scopes(summary: pd.DataFrame) -> list[str]:
    references = [name for name in summary["reference"].unique() if name]
    return references if 0 < len(references) <= _ROWS_SHOWN else [""]
