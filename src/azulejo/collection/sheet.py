"""A collection's rows: read from any source, named, and written back as a sheet."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from azulejo.collection.cells import MAX_ID_BYTES, parse
from azulejo.collection.row import COLUMNS, Corners, Problem, Record, Row
from azulejo.collection.sources import exports, folder, table
from azulejo.collection.sources.merging import merged
from azulejo.collection.sources.splits import with_split_roles
from azulejo.errors import InputError
from azulejo.files import digest, photos
from azulejo.files.spreadsheet import as_csv

MAX_ROWS = 200_000


def read_rows(sources: Iterable[Path]) -> tuple[list[Row], list[Problem]]:
    """Rows in the order given, and the problems that show without opening a photo."""
    problems: list[Problem] = []
    records = merged([record for source in sources for record in _records(source, problems)], problems)
    if len(records) > MAX_ROWS:
        raise InputError(f"{len(records)} rows are more than the limit of {MAX_ROWS}; split the collection")
    rows = [row for record in records if (row := parse(record, problems))]
    _fill_ids(rows)
    first_with: dict[str, Row] = {}
    for row in rows:
        # Ids name files, and file names ignore case on macOS.
        if (first := first_with.setdefault(row.id.casefold(), row)) is not row:
            problems.append(Problem(row.where, f"duplicate id '{row.id}', also at {first.where}; rename one"))
    _fill_designs(rows)
    return rows, problems


def default_id(name: str, corners: Corners = None) -> str:
    """From the file's name, and from the corners where a photo has several tiles."""
    stem = (
        re.sub(r"[\\\x00-\x1f\x7f]|^\.+", "_", unicodedata.normalize("NFC", name))
        .encode()[: MAX_ID_BYTES - 20]
        .decode(errors="ignore")
    )
    if isinstance(corners, list):
        x, y = (round(sum(axis) / 4) for axis in zip(*corners, strict=True))
        return f"{stem}-{x}-{y}"
    return stem


def to_cells(row: Row, relative_to: Path) -> dict[str, str]:
    cells = {column: getattr(row, column) or "" for column in COLUMNS}
    for column, path in (("image", row.image), ("mask", row.mask)):
        cells[column] = _relative(path, relative_to) if path else ""
    if isinstance(row.corners, list):
        cells["corners"] = " ".join(f"{value:.10g}" for point in row.corners for value in point)
    return cells | row.extra


def to_csv(rows: list[Row], relative_to: Path) -> str:
    lines = [to_cells(row, relative_to) for row in rows]
    header = list(dict.fromkeys([*COLUMNS, *(name for cells in lines for name in cells)]))
    return as_csv(header, ([cells.get(name, "") for name in header] for cells in lines))


def _relative(path: Path, folder: Path) -> str:
    """As it was written, where it was written from that folder."""
    if path.is_relative_to(folder) and not (folder == Path() and path.is_absolute()):
        return path.relative_to(folder).as_posix()
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def sheet_in(source: Path) -> Path:
    """A folder's own `annotations.csv`, in any letter case, stands for it."""
    own = (path for path in sorted(source.glob("*.[cC][sS][vV]")) if path.name.lower() == "annotations.csv")
    return next(own, source)


def _records(given: Path, problems: list[Problem]) -> list[Record]:
    source = sheet_in(given)
    suffix, is_sheet = source.suffix.lower(), False
    if source.is_dir():
        records = merged(folder.read_folder(source, problems), problems)
    elif not source.exists():
        raise InputError(f"{source} does not exist; correct the path")
    elif suffix in photos.SUFFIXES:
        records = [folder.read_photo_record(source, problems)]
    elif suffix == ".jsonl" or source.name.lower() in folder.METADATA:
        records = folder.read_metadata(source, problems)
    elif suffix == ".json":
        records = exports.read_export(source, problems)
    elif is_sheet := suffix in table.SUFFIXES:
        records = table.read_sheet(source, problems)
    else:
        raise InputError(f"{source} is of a kind that cannot be read; give a folder, photos, CSV, TSV, xlsx or JSON")
    return with_split_roles(records, source, problems, is_sheet)


def _fill_ids(rows: list[Row]) -> None:
    tiles_in = Counter(row.image for row in rows)
    unnamed = [row for row in rows if not row.id]
    for row in unnamed:
        row.id = default_id(row.image.stem, row.corners if tiles_in[row.image] > 1 else None)
    uses = Counter(row.id.casefold() for row in rows)
    for row in unnamed:
        # Two cameras give the same file name, and a module shares its centre with a tile.
        if uses[row.id.casefold()] > 1:
            row.id += "-" + digest.of_data([row.image.parent.name, row.image.name, row.corners])[:4]


def _fill_designs(rows: list[Row]) -> None:
    """Designs that differ only in case are one: else a held-out design would be trained on."""
    spelling: dict[str, str] = {}
    for name in sorted(row.design or row.id for row in rows):
        spelling.setdefault(name.casefold(), name)
    for row in rows:
        row.design = spelling[(row.design or row.id).casefold()]
