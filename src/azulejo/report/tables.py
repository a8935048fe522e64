"""Tables as the report shows them, and the same as LaTeX."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from azulejo.report import labels

Table = dict[str, Any]
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "∞": r"$\infty$",
    "–": "--",
    "·": r"$\cdot$",
    "\n": " ",
}


def shown(name: str, title: str, columns: Mapping[str, Any]) -> Table:
    """Text only, ready for JSON."""
    rows = [[str(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
    return {"name": name, "title": title, "columns": list(columns), "rows": rows}


def intervals(table: pd.DataFrame, mean: str = "mean", low: str = "low", high: str = "high") -> list[str]:
    return list(map(labels.with_interval, table[mean], table[low], table[high]))


def means(name: str, title: str, summary: pd.DataFrame, keys: Mapping[str, Any], measures: Sequence[str]) -> Table:
    """A row per method and value of `keys`, and a column per measure."""
    cells: dict[tuple[Any, ...], dict[str, str]] = {}
    infinite = [f" ({count} infinite)" if count else "" for count in summary["infinite"]]
    for *key, measure, text, remark in zip(
        *keys.values(), summary["method"], summary["measure"], intervals(summary), infinite, strict=True
    ):
        cells.setdefault(tuple(key), {})[measure] = text + remark
    columns = {heading: [key[at] for key in cells] for at, heading in enumerate([*keys, "Method"])}
    present = [measure for measure in measures if measure in set(summary["measure"])]
    return shown(
        name,
        title,
        columns
        | {labels.title(measure): [row.get(measure, labels.MISSING) for row in cells.values()] for measure in present},
    )


def differences(name: str, title: str, table: pd.DataFrame, keys: Mapping[str, Any]) -> Table:
    columns = {
        "Holds for": list(map(labels.scope, table["reference"], table["references"])),
        "Comparison": [
            f"{method} against {baseline}" for method, baseline in zip(table["method"], table["baseline"], strict=True)
        ],
        "Measure": [labels.title(measure).replace("CSCI", "log CSCI") for measure in table["measure"]],
        "Difference [95%]": intervals(table, "difference"),
        "p (Holm)": table["p_holm"].map(labels.p_value),
        "Verdict": table["verdict"],
    }
    return shown(name, title, {**keys, **columns})


def gaps(name: str, title: str, table: pd.DataFrame) -> Table:
    """The columns that have one value only are left out."""
    keys = {key.capitalize(): table[key] for key in ("domain", "prompt") if len(set(table[key]) - {""}) > 1}
    columns = {
        "Method": table["method"].map(labels.method),
        "Samples": table["n"],
        "Designs": table["designs"],
        "Style gap ↓ [95%]": intervals(table, "gap", "gap_low", "gap_high"),
        "p": table["p"].map(labels.p_value),
        "Verdict": list(map(labels.gap_verdict, table["verdict"], table["differs_in"])),
        "1000 KID ↓": (1000 * table["kid"]).map(labels.number),
        "Coverage ↑": table["coverage"].map(labels.number),
        "Note": [
            "; ".join(filter(None, [note, "" if matched else "motifs are not matched"]))
            for note, matched in zip(table["note"], table["matched"], strict=True)
        ],
    }
    return shown(name, title, keys | columns)


def as_latex(table: Table, footer: str) -> str:
    """For the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        # The braces keep a leading bracket or star from being read as part of the line break before it.
        return "{}" + " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"

    body = [r"\toprule", line(table["columns"]), r"\midrule", *map(line, table["rows"]), r"\bottomrule"]
    comment = " ".join(f"% {table['title']}. {footer}".split())
    return "\n".join([comment, rf"\begin{{tabular}}{{{'l' * len(table['columns'])}}}", *body, r"\end{tabular}", ""])
