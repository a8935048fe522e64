"""The report's tables as plain data, and as the page and a spreadsheet show them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from azulejo.files.spreadsheet import as_csv
from azulejo.report import labels

# Its `name`, `title`, `columns` and `rows`. A cell is text, a number, None, or a mean with the ends of its interval.
Table = dict[str, Any]


def shown(name: str, title: str, columns: Mapping[str, Any]) -> Table:
    """Ready for JSON."""
    rows = [list(map(_plain, row)) for row in zip(*columns.values(), strict=True)]
    return {"name": name, "title": title, "columns": list(columns), "rows": rows}


def intervals(table: pd.DataFrame, mean: str = "mean", low: str = "low", high: str = "high") -> list[list[float]]:
    return list(table[[mean, low, high]].to_numpy(float).tolist())


def means(name: str, title: str, summary: pd.DataFrame, keys: Mapping[str, Any], measures: Sequence[str]) -> Table:
    """A row per method and value of `keys`, and a column per measure."""
    cells: dict[tuple[Any, ...], dict[str, Any]] = {}
    for *key, measure, cell, infinite in zip(
        *keys.values(), summary["method"], summary["measure"], intervals(summary), summary["infinite"], strict=True
    ):
        if measure in measures:
            cells.setdefault(tuple(key), {}).update({measure: cell} | ({"infinite": infinite} if infinite else {}))
    columns = {heading: [key[at] for key in cells] for at, heading in enumerate([*keys, "Method"])}
    for measure in (name for name in (*measures, "infinite") if any(name in row for row in cells.values())):
        heading = "Infinite values" if measure == "infinite" else labels.title(measure)
        columns[heading] = [row.get(measure) for row in cells.values()]
    return shown(name, title, columns)


def differences(name: str, title: str, table: pd.DataFrame, keys: Mapping[str, Any]) -> Table:
    columns = {
        "Holds for": list(map(labels.scope, table["reference"], table["references"])),
        "Method": table["method"],
        "Against": table["baseline"],
        "Measure": [labels.title(measure).replace("CSCI", "log CSCI") for measure in table["measure"]],
        "Difference [95%]": intervals(table, "difference"),
        "p (Holm)": table["p_holm"],
        "Verdict": table["verdict"],
    }
    return shown(name, title, {**keys, **columns})


def gaps(name: str, title: str, table: pd.DataFrame) -> Table:
    """The columns that have one value only are left out."""
    keys = {key.capitalize(): table[key] for key in ("domain", "prompt") if len(set(table[key]) - {""}) > 1}
    columns = {
        "Method": table["method"],
        "Samples": table["n"],
        "Designs": table["designs"],
        "Style gap ↓ [95%]": intervals(table, "gap", "gap_low", "gap_high"),
        "p": table["p"],
        "Verdict": list(map(labels.gap_verdict, table["verdict"], table["differs_in"])),
        "1000 KID ↓": 1000 * table["kid"],
        "Coverage ↑": table["coverage"],
        "Note": [
            "; ".join(filter(None, [note, "" if matched else "motifs are not matched"]))
            for note, matched in zip(table["note"], table["matched"], strict=True)
        ],
    }
    return shown(name, title, keys | columns)


def labelled(table: Table, names: labels.Names) -> Table:
    """With readable labels in the columns that name a method or a tile."""
    naming = {"Method": names.method, "Against": names.method, "Tile": names.tile, "Holds for": names.scope}
    rows = [
        [
            naming[column](cell) if column in naming and isinstance(cell, str) else cell
            for column, cell in zip(table["columns"], row, strict=True)
        ]
        for row in table["rows"]
    ]
    return table | {"rows": rows}


def as_text(table: Table) -> list[list[str]]:
    return [[_text(column, cell) for column, cell in zip(table["columns"], row, strict=True)] for row in table["rows"]]


def as_spreadsheet(table: Table, source: str) -> str:
    """CSV with plain numbers, in which an interval takes three columns."""
    split = [any(isinstance(row[at], list) for row in table["rows"]) for at in range(len(table["columns"]))]
    names = [re.sub(r" (↑|↓|\[95%])", "", column) for column in table["columns"]]
    header = [
        name + end
        for name, is_split in zip(names, split, strict=True)
        for end in ("", " low", " high")[: 1 + 2 * is_split]
    ]
    rows = (
        [
            *(
                part
                for cell, is_split in zip(row, split, strict=True)
                for part in (cell or [None] * 3 if is_split else [cell])
            ),
            source,
        ]
        for row in table["rows"]
    )
    return as_csv([*header, "Source"], rows)


def _plain(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(map(_plain, cell))
    if pd.isna(cell):
        return None
    own = cell.item() if hasattr(cell, "item") else cell
    return float(f"{own:.6g}") if isinstance(own, float) else own if isinstance(own, int) else str(own)


def _text(column: str, cell: Any) -> str:
    if isinstance(cell, list):
        return labels.with_interval(*cell)
    if isinstance(cell, float) and column.split(" ")[0] == "p":
        return labels.p_value(cell)
    return str(cell) if isinstance(cell, str | int) else labels.number(cell)
