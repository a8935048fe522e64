"""Sheets: CSV, TSV and xlsx."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from azulejo.collection.cells import is_read, stands_for
from azulejo.collection.row import COLUMNS, Problem, Record
from azulejo.collection.words import COLUMN_NAMES, plain, role_in_name
from azulejo.errors import InputError
from azulejo.files.spreadsheet import lost_value, read_table

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_MONTHS = "jan|fe[bv]|mar|a[pb]r|ma[yi]|jun|jul|aug|ago|se[pt]|oct|out|nov|de[cz]"
_MADE_A_NUMBER = re.compile(rf"\d+-\d\d-\d\d \d\d:\d\d:\d\d|\d[.,]\d+E\+\d\d|\d\d?-({_MONTHS})|({_MONTHS})-\d\d", re.I)


class NoSheet(InputError):
    """A table of something else."""


def read_sheet(path: Path, problems: list[Problem]) -> list[Record]:
    lines = read_table(path, is_header)
    if not lines:
        raise NoSheet(f"{path} has no header row with a column named 'image'; add one")
    (number, titles), *body = lines
    names = [COLUMN_NAMES.get(plain(title), title) for title in titles]
    problems += [Problem(f"{path}, row {number}", fault) for fault in _header_faults(names)]
    records, outlined = [], bool({"id", "corners"} & set(names))
    for number, cells in body:
        where = f"{path}, row {number}"
        if any(cells[len(names) :]):
            problems.append(Problem(where, "more cells than the header has; put quotes around text with a separator"))
        elif cells != titles:
            named = {
                name or f"column {at}": cell
                for at, (name, cell) in enumerate(zip(names, cells, strict=False), 1)
                if name or cell
            }
            problems += _spoilt_cells(where, named)
            named |= {name: "" for name in COLUMNS if name != "image" and lost_value(named.get(name, ""))}
            records.append(Record(where, path.parent, named, about_photo=not outlined, described_in=(path,)))
    problems += unread_cells(path, records)
    return records


def _spoilt_cells(where: str, cells: dict[str, str]) -> Iterator[Problem]:
    for name, cell in cells.items():
        if (name in COLUMNS or stands_for(name) or role_in_name(name)) and (reason := lost_value(cell)):
            yield Problem(where, f"its {name} {reason}")
        elif name in ("id", "design") and _MADE_A_NUMBER.fullmatch(cell):
            message = f"its {name} '{cell}' looks as if a spreadsheet took it for a date or a number; format it as text"
            yield Problem(where, message, fatal=False)


def unread_cells(path: Path, records: list[Record]) -> list[Problem]:
    unread = sorted({name for record in records for name, cell in record.cells.items() if not is_read(name, cell)})
    return [Problem(str(path), f"kept, but not read: {', '.join(unread)}", fatal=False)] * bool(unread)


def is_header(cells: list[str]) -> bool:
    return "image" in (COLUMN_NAMES.get(plain(cell)) for cell in cells)


def _header_faults(names: list[str]) -> list[str]:
    faults = [
        f"two columns are read as '{name}'; rename one" for name in sorted(set(names)) if name and names.count(name) > 1
    ]
    absent = [column for column in COLUMNS if column not in names]
    for name in names:
        # Taking a misspelt `role` for a column of notes would train on the held-out tiles.
        for meant in get_close_matches(plain(name), absent, 1, cutoff=0.8):
            if name not in COLUMNS and abs(len(meant) - len(name)) <= 1:
                faults.append(f"column '{name}' looks like '{meant}' misspelt; correct it, or give it a distinct name")
    return faults
