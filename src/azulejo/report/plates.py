"""Plates for a thesis: each reference beside what the methods made of it, alone and as a wall."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from azulejo.files.png import Picture, read_png
from azulejo.geometry.laying import module, wall
from azulejo.report import labels
from azulejo.report.style import Look

# In inches: the text of A4 inside margins of 25 mm, the space between pictures, and a line of small print.
_WIDTH, _GAP, _LINE = 160 / 25.4, 0.04, 0.11
_MOST_SIDE, _LETTERS_PER_INCH = 1.25, 19
RULE = "the seed whose mean StyleDist to the reference, over all methods, is the median"


def chosen_row(metrics: pd.DataFrame, task: str, reference: str, seed: int | None) -> pd.DataFrame:
    """An image of each method, at the first strength and prompt. Images from elsewhere have no seed: their first."""
    own = metrics[(metrics["task"] == task) & (metrics["reference"] == reference) & (metrics["run"] == 0)]
    seeded = own[own["seed"].notna()]
    if len(seeded):
        seeded = seeded[seeded.groupby(["strength", "template"], dropna=False, sort=False).ngroup() == 0]
        ranked = seeded.groupby("seed")["style_dist"].mean().sort_values(kind="stable")
        seeded = seeded[seeded["seed"] == (ranked.index[(len(ranked) - 1) // 2] if seed is None else seed)]
    return own[own.index.isin(seeded.index) | own["seed"].isna()].drop_duplicates("method")


def plate(
    metrics: pd.DataFrame, tiles: pd.DataFrame, task: str, seeds: Mapping[str, int | None], results: Path, look: Look
) -> Figure:
    shown = metrics[metrics["method"].isin(look.methods)]
    rows = {name: chosen_row(shown, task, name, seed).set_index("method") for name, seed in seeds.items()}
    methods = [name for name in look.methods if any(name in own.index for own in rows.values())]
    page = _Page(len(methods) + 1)
    page.headings(["Input" if task == "img2img" else "Reference", *map(look.names.method, methods)])
    for name, own in rows.items():
        tile = tiles.loc[name]
        images = [tile["image"], *(own["image"].get(method) for method in methods)]
        pictures = [read_png(results / image) if image else None for image in images]
        page.pictures(pictures)
        if laid := tile["laying"] != "none":
            block = module(str(tile["laying"]), str(tile["group"]))
            page.pictures([None if one is None else wall(one, block, 4) for one in pictures])
        seeded = own[own["seed"].notna()].head(1).to_dict("records")
        settings = [f"{labels.setting(task, one['strength'])}, seed {one['seed']}, “{one['prompt']}”" for one in seeded]
        credit = " · ".join(filter(None, tile[["credit", "license", "source"]]))
        page.note(f"{look.names.tile(name)}{', and below it as a wall of 4 × 4' * laid}. {''.join(settings)}. {credit}")
    chosen = [look.names.tile(name) for name, seed in seeds.items() if seed is not None]
    by_rule = f"Each row is {RULE}" + f", but for {', '.join(chosen)}, which the author chose" * bool(chosen)
    page.note(
        f"{'The author chose the seeds' if len(chosen) == len(seeds) else by_rule}. {look.hint_remark} {look.footer}"
    )
    return page.figure()


class _Page:
    """Laid out from the top, in inches."""

    def __init__(self, columns: int) -> None:
        self.side, self.height = min(_MOST_SIDE, (_WIDTH + _GAP) / columns - _GAP), 0.0
        self.images: list[tuple[float, float, Picture]] = []
        self.texts: list[tuple[float, float, str, dict[str, Any]]] = []

    def headings(self, names: list[str]) -> None:
        wrapped = [textwrap.fill(name, max(4, int(self.side * 14))) for name in names]
        self.height += 1.3 * _LINE * max(name.count("\n") + 1 for name in wrapped) + _GAP
        style = {"ha": "center", "va": "bottom", "size": 8}
        self.texts += [
            (self._left(at) + self.side / 2, self.height - _GAP, name, style) for at, name in enumerate(wrapped)
        ]

    def pictures(self, pictures: list[Picture | None]) -> None:
        placed = [(self._left(at), self.height, one) for at, one in enumerate(pictures) if one is not None]
        self.images += placed
        self.height += max(self._shape(one)[1] for *_, one in placed) + _GAP

    def note(self, text: str) -> None:
        lines = textwrap.wrap(text, int(_WIDTH * _LETTERS_PER_INCH), max_lines=4)
        self.texts.append((0, self.height, "\n".join(lines), {"va": "top", "size": 6, "color": "#444444"}))
        self.height += _LINE * len(lines) + 2 * _GAP

    def figure(self) -> Figure:
        figure = Figure((_WIDTH, self.height))
        for left, top, picture in self.images:
            width, height = self._shape(picture)
            axes = figure.add_axes(
                (left / _WIDTH, 1 - (top + height) / self.height, width / _WIDTH, height / self.height)
            )
            axes.imshow(picture, interpolation="none" if len(picture) < 300 * height else "antialiased")
            axes.set_axis_off()
        for left, top, text, style in self.texts:
            figure.text(left / _WIDTH, 1 - top / self.height, text, **style)
        return figure

    def _left(self, column: int) -> float:
        return column * (self.side + _GAP)

    def _shape(self, picture: Picture) -> tuple[float, float]:
        scale = self.side / max(picture.shape[:2])
        return picture.shape[1] * scale, picture.shape[0] * scale
