"""The look that all figures share."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from azulejo.files.atomic import write_bytes
from azulejo.report.labels import CONTROLS, Names

# Okabe and Ito's colours, then two of Tol's: all distinct under colour blindness.
COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#0072B2", "#D55E00", "#F0E442", "#332288", "#882255")
INK = "#222222"
_GREYS = dict(zip(CONTROLS, ("#4d4d4d", "#8c8c8c", "#c8c8c8", INK, INK), strict=True))
_FORMATS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
_FOOTER = {"backbone": "Backbone ", "encoder": "encoder ", "space": "style space ", "caveats": ""}
_CJK_FONTS = ("Noto Sans CJK TC", "Noto Sans CJK SC", "PingFang HK", "Arial Unicode MS", "WenQuanYi Zen Hei")

style.use(
    [
        "seaborn-v0_8-ticks",
        "seaborn-v0_8-paper",
        {
            "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in font_manager.get_font_names())],
            # Else matplotlib measures every axis again, at each drawing, to place its title.
            "axes.titley": 1.0,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "pdf.fonttype": 42,
            "text.parse_math": False,
        },
    ],
)


@dataclass(frozen=True)
class Look:
    methods: list[str]
    # Names the backbone, the encoder and the style space on every figure.
    footer: str
    # What must be said beside SSIM and PSNR.
    hint_remark: str = ""
    names: Names = field(default_factory=Names)

    @classmethod
    def of(
        cls,
        methods: Sequence[Mapping[str, Any]],
        labels: Mapping[str, str],
        space: str,
        tiles: Mapping[str, str] | None = None,
    ) -> "Look":
        names = Names({method["name"]: method.get("label", "") for method in methods}, tiles or {})
        hinted = ", ".join(names.method(method["name"]) for method in methods if method.get("control"))
        return cls(
            [method["name"] for method in methods],
            footer({**labels, "space": space}),
            hinted and f"A hint from the reference hands {hinted} part of the answer.",
            names,
        )

    def palette(self, names: "pd.Series[str]") -> dict[str, str]:
        """A method's colour follows from its place in the config, so it is the same in every figure."""
        present = list(names.unique())
        order = list(dict.fromkeys([*self.methods, *(name for name in present if name not in _GREYS)]))
        colours = {name: COLOURS[at % len(COLOURS)] for at, name in enumerate(order)} | _GREYS
        return {name: colour for name, colour in colours.items() if name in present}

    def legend(self, figure: Figure, palette: dict[str, str], *others: Any) -> None:
        handles = [*(Patch(color=colour, label=self.names.method(name)) for name, colour in palette.items()), *others]
        if handles:
            longest = max(len(str(handle.get_label())) for handle in handles)
            columns = min(len(handles), max(1, int(figure.get_figwidth() * 16 / (longest + 7))))
            figure.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)

    def save(self, figure: Figure, stem: Path) -> list[Path]:
        # The footer goes below the figure's own area. A legend would follow the growing edge onto it.
        FigureCanvasAgg(figure)
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        # With any engine, even the idle one, saving would lay the figure out again.
        figure.set_layout_engine(None)
        for key in figure.legends:
            key.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
        figure.text(1, -0.08 / figure.get_figheight(), self.footer, ha="right", va="top", size=6, color="#555555")
        return save_figure(figure, stem, bbox_inches=figure.get_tightbbox().padded(0.1))


def footer(labels: Mapping[str, str]) -> str:
    """Of a figure: those of the backbone, the encoder, the style space and the caveats that are given."""
    return " · ".join(f"{title}{labels[key]}" for key, title in _FOOTER.items() if labels.get(key))


def save_figure(figure: Figure, stem: Path, dpi: int = 200, **options: Any) -> list[Path]:
    files = []
    for kind, own in _FORMATS.items():
        content = io.BytesIO()
        figure.savefig(content, format=kind, dpi=dpi, **own, **options)
        files.append(write_bytes(stem.with_name(f"{stem.name}.{kind}"), content.getvalue()))
    return files


def panels(rows: int, columns: int, width: float, height: float, **options: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def bars(axes: Axes, table: pd.DataFrame, palette: dict[str, str], groups: list[str] | None = None) -> None:
    """Bars of `mean` with whiskers from `low` to `high`, by `group` and `method`."""
    if table.empty:
        blank(axes, "does not apply")
        return
    groups, methods = (
        groups or list(table["group"].unique()),
        [name for name in palette if name in set(table["method"])],
    )
    finite = table.replace(np.inf, np.nan)
    places = table["group"].map(groups.index) + 0.8 * ((table["method"].map(methods.index) + 0.5) / len(methods) - 0.5)
    axes.bar(places, finite["mean"], 0.8 / len(methods), color=list(table["method"].map(palette)), edgecolor="white")
    axes.vlines(places, finite["low"], finite["high"], color=INK, linewidth=0.9)
    for place in places[np.isinf(table["mean"])]:
        axes.text(place, 0.9, "∞", ha="center", transform=axes.get_xaxis_transform())
    axes.set_xticks(range(len(groups)), groups)
    axes.set_xlim(-0.5, len(groups) - 0.5)


def blank(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, ha="center", va="center", color="#555555", transform=axes.transAxes, wrap=True)
    axes.set(xticks=[], yticks=[])
