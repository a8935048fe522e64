"""The style gap of each method, beside that of the collection's own tiles."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from azulejo.report.labels import template
from azulejo.report.style import INK, Look, blank, panels

_PART_MARKS = {"texture": "s", "color": "^", "semantic": "x"}


def gap_panels(gaps: pd.DataFrame, look: Look) -> Figure:
    """A panel for each domain and prompt. Rows with no prompt stand in each of their domain's."""
    known = gaps[gaps["gap"].notna()]
    drawn = known[known["method"].isin(look.methods)]
    if drawn.empty:
        figure, (axes,) = panels(1, 1, 7, 1.2)
        reasons = gaps.loc[gaps["method"].isin(look.methods), "note"]
        blank(axes, f"No style gap: {next(iter(reasons), 'it needs text2img samples')}")
        axes.set(frame_on=False)
        return figure
    sets = {
        (domain, prompt): own[own["prompt"].isin([prompt, ""])]
        for domain, own in known.groupby("domain", sort=False)
        for prompt in list(own.loc[own["prompt"] != "", "prompt"].unique()) or [""]
    }
    heights = [0.7 + 0.3 * len(own) for own in sets.values()]
    figure, all_axes = panels(len(sets), 1, 7, 0.6 + sum(heights), sharex=True, height_ratios=heights)
    for axes, ((domain, prompt), own) in zip(all_axes, sets.items(), strict=True):
        _draw(axes, own, look)
        against = f"Against {own['designs'].max()} {f'held-out {domain}' if domain else 'given'} designs"
        axes.set_title(textwrap.fill(against + f": “{template(prompt)}”" * bool(prompt), 80), size=9)
    all_axes[-1].set_xlabel("Style gap with its 95% interval (0 is like those designs, ↓ is better)")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw(axes: Axes, gaps: pd.DataFrame, look: Look) -> None:
    palette = look.palette(gaps["method"])
    places, colours = range(len(gaps)), [palette[name] for name in gaps["method"]]
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.hlines(places, gaps["gap_low"], gaps["gap_high"], colors=colours, linewidth=2)
    axes.scatter(gaps["gap"], places, 45, colours, zorder=3)
    for part, mark in _PART_MARKS.items():
        name = f"{part.replace('color', 'colour')} part"
        axes.scatter(gaps[f"gap_{part}"], [at + 0.28 for at in places], 11, "#777777", marker=mark, label=name)
    axes.set_yticks(places, [textwrap.fill(look.names.method(name), 28) for name in gaps["method"]])
    axes.set_ylim(len(gaps) - 0.4, -0.6)
    verdicts = axes.secondary_yaxis("right")
    verdicts.set_yticks(places, gaps["verdict"])
    verdicts.tick_params(length=0)
    verdicts.spines["right"].set_visible(False)
