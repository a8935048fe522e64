"""Changing cells of a sheet in place, so that no editor loses another's work."""

import csv
import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from azulejo.collection.cells import parse, parse_corners
from azulejo.collection.row import COLUMNS, Problem, Record, Row
from azulejo.collection.sheet import read_rows, to_cells
from azulejo.collection.sources.table import is_header
from azulejo.collection.words import COLUMN_NAMES, plain
from azulejo.errors import InputError
from azulejo.files.atomic import replacing
from azulejo.files.spreadsheet import NO_VALUE, delimited, delimiter_of, guarded, read_text

Cells = dict[str, str]


class SheetInUse(InputError):
    """The same edit will work later."""


@dataclass(frozen=True)
class Change:
    """To one row: the cells as its editor saw them, and as they are to be. None stands for no such row."""

    id: str
    before: Cells | None
    after: Cells | None


class SheetFile:
    """A CSV or TSV sheet. Every line and cell that no change names stays as the user has it."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise InputError(f"{path} is no CSV or TSV sheet; make one with: azulejo align {path} --out FOLDER")
        self.path = path

    def create(self) -> None:
        """An empty one, unless it is there. The byte order mark lets Excel show accents and Chinese names."""
        with self._locked():
            if not self.path.exists():
                self._write([list(COLUMNS)], ",", "\n", "utf-8-sig")

    def refuse_while_open(self) -> None:
        """A spreadsheet saves all that it loaded, and so would undo whatever was written meanwhile."""
        name = self.path.name
        for lock in map(self.path.with_name, (f"~${name}", f".~lock.{name}#")):
            if lock.exists():
                raise SheetInUse(f"{name} is open in a spreadsheet; save and close it there, or else delete {lock}")

    def apply(self, changes: Sequence[Change], skip_conflicts: bool = False) -> None:
        """All or nothing. A conflict is a cell that someone else has changed since the editor saw it."""
        with self._locked():
            self.refuse_while_open()
            raw, text = self.path.read_bytes(), read_text(self.path)
            rows, _ = read_rows([self.path])
            delimiter = delimiter_of(text, is_header)
            table = _Table([cells for _, cells in delimited(self.path, text, delimiter)], rows, self.path.parent)
            for change in changes:
                table.apply(change, skip_conflicts)
            if self.path.read_bytes() != raw:
                raise SheetInUse(f"{self.path.name} was saved by another program just now; try again")
            self._write(
                table.remaining(), delimiter, "\r\n" if "\r\n" in text[:4096] else "\n", json.detect_encoding(raw)
            )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        real = self.path.resolve()
        with FileLock(real.with_name(f".{real.name}.lock")):
            yield

    def _write(self, lines: list[list[str]], delimiter: str, ending: str, encoding: str) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(lines)
        with replacing(self.path.resolve()) as scratch:
            scratch.write_bytes(text.getvalue().encode(encoding))
            if self.path.exists():
                os.chmod(scratch, self.path.stat().st_mode)


class _Table:
    def __init__(self, lines: list[list[str]], rows: list[Row], folder: Path) -> None:
        self.lines, self.folder = lines, folder
        self.header = next(cells for cells in lines if is_header([cell.strip() for cell in cells]))
        self.rows: dict[str, tuple[Row, list[str]]] = {}
        self.removed: set[int] = set()
        for row in rows:
            if row.id.casefold() in self.rows:
                raise InputError(f"{row.where}: duplicate id '{row.id}'; rename one in the sheet first")
            self.rows[row.id.casefold()] = row, lines[int(row.where.rpartition(" ")[2]) - 1]
        # An id that follows from the file's name and the corners would change with them, or with a row beside it.
        at = self._place("id")
        for row, line in self.rows.values():
            if (line[at : at + 1] or [""])[0].strip() in ("", *NO_VALUE):
                self._set(line, "id", row.id)

    def apply(self, change: Change, skip_conflicts: bool) -> None:
        row, line = self.rows.get(change.id.casefold(), (None, []))
        now, before, after = to_cells(row, self.folder) if row else {}, change.before or {}, change.after or {}
        clashes = [
            name
            for name, cell in before.items()
            if not any(_same(name, now.get(name, ""), own) for own in (cell, after.get(name, cell)))
        ]
        if (row is None) != (change.before is None):
            conflict = f"'{change.id}' was {'added' if row else 'removed or renamed'} elsewhere"
        else:
            conflict = f"the {clashes[0]} of '{change.id}' was changed elsewhere" if clashes else ""
        if conflict and not skip_conflicts:
            raise InputError(conflict)
        if conflict:
            return
        if change.after is None:
            self.removed.add(id(self.rows.pop(change.id.casefold())[1]))
            return
        faults: list[Problem] = []
        checked = parse(Record(change.id, self.folder, now | after | {"id": change.id}), faults)
        if faults or checked is None:
            raise InputError(str(faults[0]))
        if row is None:
            self.lines.append(line := [""] * len(self.header))
        for name, cell in ({"id": change.id} | after).items():
            self._set(line, name, cell)
        checked.design = checked.design or change.id
        self.rows[change.id.casefold()] = checked, line

    def remaining(self) -> list[list[str]]:
        return [line for line in self.lines if id(line) not in self.removed]

    def _place(self, column: str) -> int:
        names = [COLUMN_NAMES.get(plain(title), title.strip()) for title in self.header]
        if column not in names:
            own = self.lines[next(at for at, line in enumerate(self.lines) if line is self.header) + 1 :]
            # Cells beyond the header would pass for the new column's.
            self.header += [""] * (max(map(len, own), default=0) - len(self.header)) + [guarded(column)]
            for line in own:
                line += [""] * (len(self.header) - len(line)) * bool(line)
            return len(self.header) - 1
        return names.index(column)

    def _set(self, line: list[str], column: str, cell: str) -> None:
        if cell or any(COLUMN_NAMES.get(plain(title), title.strip()) == column for title in self.header):
            at = self._place(column)
            line += [""] * (at + 1 - len(line))
            line[at] = guarded(cell)


def _same(column: str, one: str, other: str) -> bool:
    """Corners come back in their proper order, and a design in the spelling of its other tiles."""
    if column == "corners":
        with suppress(ValueError):
            return parse_corners(one) == parse_corners(other)
    return one.casefold() == other.casefold() if column == "design" else one == other
