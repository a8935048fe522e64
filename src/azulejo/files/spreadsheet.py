"""Cells of CSV, TSV and xlsx files, as text."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from azulejo.errors import InputError

MAX_MEGABYTES = 100
# A row's number as its user sees it, and its cells.
Line = tuple[int, list[str]]
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_TITLE_LINES = 50
# What R, pandas and databases write for an empty cell.
NO_VALUE = frozenset(["NA", "<NA>", "NaN", "nan", "NULL"])
_NO_RESULT = "#NOT-CALCULATED!"
# A spreadsheet's error values, in any language, such as #N/A, #REF!, #VALOR! and Err:502.
_ERROR = re.compile(r"#(N/[AD]|[A-ZÀ-Ý][A-ZÀ-Ý/0_-]+[!?])|Err:\d{3}|#{4,}")


def read_text(path: Path) -> str:
    try:
        _refuse_large(path, path.stat().st_size)
        raw = path.read_bytes()
        return raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; correct the path") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        in_excel = " (in Excel, 'CSV UTF-8' or xlsx)" * (path.suffix.lower() in (".csv", ".tsv"))
        raise InputError(
            f"{path}, line {line}: the text encoding is not UTF-8, so accents and Chinese names would be "
            f"guesses; save it as UTF-8{in_excel}"
        ) from None


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> list[Line]:
    """The header and the filled rows below it; nothing if no row passes `is_header`."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        tables = [table for lines in _worksheets(path) if (table := _from_header(lines, is_header))]
        if len(tables) > 1:
            raise InputError(f"{path} has {len(tables)} worksheets that could be the table; keep one")
        return tables[0] if tables else []
    text = read_text(path)
    delimiter = delimiter_of(text, is_header)
    return _from_header(delimited(path, text, delimiter), is_header) if delimiter else []


def delimiter_of(text: str, is_header: Callable[[list[str]], bool]) -> str:
    """The one under which one of the first lines is a header; empty if there is none."""
    for delimiter in ",;\t":
        opening = csv.reader(text.splitlines()[:_TITLE_LINES], delimiter=delimiter, skipinitialspace=True)
        if any(is_header([cell.strip() for cell in cells]) for cells in opening):
            return delimiter
    return ""


def lost_value(cell: str) -> str:
    """Why this cell does not hold what its author meant, and the remedy; or nothing."""
    if cell == _NO_RESULT:
        return "is a formula with no stored result; open the workbook in a spreadsheet, and save it once"
    return f"holds the error {cell}; give it a value, or empty it" if _ERROR.fullmatch(cell) else ""


def guarded(cell: Any) -> Any:
    """Text that no spreadsheet runs as a formula; `read_table` takes the guard off again."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(map(guarded, row))
    return text.getvalue()


def for_excel(text: str) -> str:
    """Without a byte order mark, Excel garbles all but ASCII."""
    return text if text.isascii() else f"\ufeff{text}"


def _from_header(lines: Iterable[Line], is_header: Callable[[list[str]], bool]) -> list[Line]:
    table: list[Line] = []
    for number, raw in lines:
        cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in map(str.strip, raw)]
        cells = ["" if cell in NO_VALUE else cell for cell in cells]
        if any(cells) and (table or is_header(cells)):
            table.append((number, cells))
    return table


def delimited(path: Path, text: str, delimiter: str) -> list[Line]:
    text = re.sub(r'(?<=") +(?=\r|\n|$)', "", text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[Line] = []
    try:
        for cells in reader:
            lines.append((len(lines) + 1, cells))
    except csv.Error as error:
        raise InputError(f"{path}, row {len(lines) + 1}: {error}; look for a stray quotation mark") from None
    return lines


def _worksheets(path: Path) -> list[list[Line]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_large(path, sum(entry.file_size for entry in archive.infolist() if entry.filename.endswith(".xml")))
        book, formulas = (openpyxl.load_workbook(path, data_only=results) for results in (True, False))
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be opened as a workbook ({error}); save it again as xlsx") from None
    sheets = []
    for sheet in book.worksheets:
        typed = formulas[sheet.title]
        lines = [(number, [_shown(cell, typed) for cell in row]) for number, row in enumerate(sheet.rows, 1)]
        # A cell that is merged over several rows holds for each of them.
        for merged in sheet.merged_cells.ranges:
            for _, cells in lines[merged.min_row : merged.max_row]:
                cells[merged.min_col - 1] = lines[merged.min_row - 1][1][merged.min_col - 1]
        sheets.append(lines)
    return sheets


def _shown(cell: Any, typed: Any) -> str:
    """A cell as Excel shows it: 7 under the format 000 is the id 007, and 1995.1 under 0.000 is 1995.100."""
    if cell.value is None:
        # A formula whose stored result is the empty text has the type of a text.
        return _NO_RESULT if cell.data_type == "n" and typed.cell(cell.row, cell.column).data_type == "f" else ""
    if cell.data_type == "n" and (digits := re.fullmatch(r"(0+)(\.0+)?", cell.number_format or "")):
        return f"{cell.value:0{len(digits[0])}.{len((digits[2] or '.')[1:])}f}"
    return str(cell.value)


def _refuse_large(path: Path, size: int) -> None:
    if size > MAX_MEGABYTES * 1e6:
        raise InputError(f"{path} holds more than the limit of {MAX_MEGABYTES} MB of text; split it")
