"""From one record's cells to a checked row."""

import math
import os
import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from azulejo.collection.row import COLUMNS, OWN_COLUMNS, WHOLE, Corners, Problem, Record, Row
from azulejo.collection.words import NO, STAND_INS, VALUES, YES, plain, role_in_name, role_named
from azulejo.geometry import quads

MAX_ID_BYTES = 150
MAX_CAPTION = 2000
_FROM_TRAINING = ("dropped", "spare", "review", "reference", "test", "validation", "train")
_UNSAFE_IN_ID = re.compile(r"[/\\\x00-\x1f\x7f]|^\.")


def parse(record: Record, problems: list[Problem]) -> Row | None:
    """The row, with an empty id where none is given. Every fault in it is added to `problems`."""
    cells = {name: unicodedata.normalize("NFC", cell) for name, cell in record.cells.items()}
    values: dict[str, Any] = stood_in(cells) | {name: cells[name] for name in COLUMNS if cells.get(name)}
    faults = []
    for column, words in VALUES.items():
        if column in values:
            given = values.pop(column)
            if plain(given) in words:
                values[column] = words[plain(given)]
            else:
                faults.append(f"{column} '{given}' is unknown; use one of {', '.join(dict.fromkeys(words.values()))}")
    try:
        values["corners"] = parse_corners(values.pop("corners", ""))
    except ValueError as error:
        faults.append(str(error))
        values["corners"] = WHOLE
    name = values.setdefault("id", "")
    if _UNSAFE_IN_ID.search(name) or len(name.encode()) > MAX_ID_BYTES:
        faults.append(
            f"id {name!r} cannot name a file; drop slashes and a leading dot, and keep to {MAX_ID_BYTES} bytes"
        )
    if len(values.get("caption", "")) > MAX_CAPTION:
        faults.append(f"the caption is over {MAX_CAPTION} characters; shorten it")
    if "image" not in values:
        faults.append("the image is empty; name the photo or delete the row")
    problems += [Problem(record.where, fault) for fault in faults]
    if "image" not in values:
        return None
    values |= {column: locate(record.folder, values[column]) for column in ("image", "mask") if column in values}
    values |= {column: " ".join(values[column].lower().split()) for column in ("motif", "domain") if column in values}
    extra = {name: cell for name, cell in cells.items() if name not in COLUMNS}
    return Row(
        record.where,
        **values,
        extra=extra,
        annotated_size=record.annotated_size,
        may_be_unturned=record.may_be_unturned,
    )


def stood_in(cells: dict[str, str]) -> dict[str, str]:
    """By column, what the cells of other names say for it."""
    found = {stands_for(name): cell for name, cell in reversed(cells.items()) if cell}
    found["role"] = leading_role(roles_in(cells))
    return {column: cell for column, cell in found.items() if column and cell}


def given_role(cells: dict[str, str]) -> str:
    """Empty if they give none. An unknown word stays as it is, for `parse` to refuse."""
    given = cells.get("role", "")
    return role_named(given) or given or leading_role(roles_in(cells))


def roles_in(cells: dict[str, str]) -> set[str]:
    """Those that a column such as `split` names, and those of flags that are set."""
    named = {role_in_name(cell) for name, cell in cells.items() if stands_for(name) == "role"}
    flagged = {_flag_role(name, cell) for name, cell in cells.items() if role_in_name(name) and plain(cell) in YES}
    return (named | flagged) - {""}


def leading_role(roles: set[str]) -> str:
    """Of several, the one furthest from training."""
    return next((role for role in _FROM_TRAINING if role in roles), "")


def is_read(name: str, cell: str) -> bool:
    if name in (*COLUMNS, *OWN_COLUMNS) or not cell:
        return True
    if stands_for(name) == "role":
        return bool(role_in_name(cell))
    return bool(stands_for(name) or (_flag_role(name, cell) and plain(cell) in YES | NO))


@lru_cache(1024)
def stands_for(name: str) -> str:
    return next((column for column, names in STAND_INS.items() if plain(name) in map(plain, names.split())), "")


def _flag_role(name: str, cell: str) -> str:
    """Under `review`, yes may mean "done"; under `reference`, 1 may be an inventory number."""
    role = role_in_name(name)
    return "" if role == "review" or (role == "reference" and cell.isdigit()) else role


# The review reads the sheet again after every edit. Nothing changes a row's corners in place.
@lru_cache(2**16)
def parse_corners(text: str) -> Corners:
    if not text or plain(text) == WHOLE:
        return WHOLE if text else None
    # A comma between digits is a decimal mark if that reading gives four points, and else a separator.
    for separators in (r",?[\s;|()\[\]]+,?", r"[\s;|()\[\],]+"):
        try:
            numbers = [float(token.replace(",", ".")) for token in re.split(separators, text) if token]
        except ValueError:
            continue
        if len(numbers) == 10 and numbers[:2] == numbers[8:]:
            del numbers[8:]
        if len(numbers) == 8 and all(map(math.isfinite, numbers)):
            quad = quads.ordered(numbers)
            if flaw := quads.flaw(quad):
                raise ValueError(f"the corners are degenerate: {flaw}; mark them again")
            return list(np.round(quad, 2).tolist())
    raise ValueError(f"corners '{text[:80]}' are not eight numbers; give x y of four corners, '{WHOLE}' or nothing")


def locate(folder: Path, text: str) -> Path:
    """The file, also where Windows or macOS wrote its name with other slashes, case or accents."""
    given = Path(os.path.expandvars(os.path.expanduser(text.replace("\\", "/").replace("\0", ""))))
    if os.path.exists(folder / given):
        return folder / given
    found = folder
    for part in given.parts:
        alike = [part] if os.path.exists(found / part) else _named_alike(found, part)
        if len(alike) != 1:
            return folder / given
        found /= alike[0]
    return found


def _named_alike(folder: Path, name: str) -> list[str]:
    listing = os.listdir(folder) if os.path.isdir(folder) else []
    return [entry for entry in listing if unicodedata.normalize("NFC", entry).casefold() == name.casefold()]
