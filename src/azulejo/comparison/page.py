"""The page of a comparison, with its own copies of the pictures."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.comparison.pairing import Pairing
from azulejo.comparison.run import Run
from azulejo.comparison.verdicts import SAME
from azulejo.files import digest
from azulejo.files.png import write_png
from azulejo.metrics.comparisons import TOO_FEW, UNCLEAR
from azulejo.report import labels, tables
from azulejo.report.gap_figure import gap_panels
from azulejo.report.html import write_html
from azulejo.report.style import Look

_SHOWN_REFERENCES, _SHOWN_SEEDS = 4, 2


def findings(differences: pd.DataFrame) -> list[str]:
    """A sentence for each task and method, over all references or on the only one."""
    lines = []
    for _, own in labels.widest(differences, ["task"]).groupby(
        ["task", "strength", "method"], dropna=False, sort=False
    ):
        first, decided = own.iloc[0], own[~own["verdict"].isin([UNCLEAR, TOO_FEW, SAME])]
        said = [f"{labels.name(row['measure'])} is {row['verdict']}" for row in decided.to_dict("records")]
        outcome = f"in B, {'; '.join(said)}" if said else own["verdict"].mode()[0]
        scope = labels.scope(first["reference"], own["references"].max())
        lines.append(f"{first['method']}, {labels.setting(first['task'], first['strength'])}, {scope}: {outcome}.")
    return lines


def write_page(
    out: Path, runs: dict[str, Run], pairing: Pairing, found: dict[str, pd.DataFrame], footer: str, **text: list[str]
) -> list[Path]:
    differences, gaps = found["differences"], found["style_gap"]
    look, copies = Look(list(gaps["method"].unique()), footer), set()

    def copied(side: str, image: str) -> str:
        picture = runs[side].picture(image)
        copies.add(path := write_png(out / f"pictures/{digest.of_picture(picture)}.png", picture))
        return path.relative_to(out).as_posix()

    def shown(name: str, title: str, rows: pd.DataFrame) -> tables.Table:
        keys = {"Task": list(map(labels.setting, rows["task"], rows["strength"])), "Method": rows["method"]}
        return tables.differences(name, title, rows.assign(method="B", baseline="A"), keys)

    changed = differences[differences["verdict"] != SAME]
    page = write_html(
        out / "index.html",
        "comparison.html",
        runs=runs,
        footer=footer,
        findings=findings(differences),
        tables=[
            shown("pooled", "Differences over all references", changed[changed["reference"] == ""]),
            shown("single", "Differences on each marked reference", changed[changed["reference"] != ""]),
            tables.gaps("gaps", "The style gap, KID and coverage", gaps),
        ],
        galleries=_galleries(pairing, copied),
        **text,
    )
    return [page, *look.save(gap_panels(gaps, look), out / "style_gap"), *copies]


def _galleries(pairing: Pairing, copied: Callable[[str, str], str]) -> list[dict[str, Any]]:
    """The first seeds of the first references, the marked ones before the others."""
    pairs = pairing.pairs.sort_values("joined", kind="stable")
    pairs = pairs[pairs["reference"].isin(pairs["reference"].unique()[:_SHOWN_REFERENCES])]
    galleries = []
    for _, own in pairs.groupby(["task", "reference", "strength", "template"], dropna=False, sort=False):
        first = own.iloc[0]
        tile, rows = pairing.tiles.loc[first["reference"]], own.groupby("method").head(_SHOWN_SEEDS).to_dict("records")
        galleries.append(
            {
                "title": f"{labels.setting(first['task'], first['strength'])} · {first['reference']}",
                "tile": copied("B", tile["image"]),
                "credit": " · ".join(filter(None, tile[["credit", "license", "source"]])),
                "pairs": [row | {side: copied(side, row[side]) for side in "AB"} for row in rows],
            }
        )
    return galleries
