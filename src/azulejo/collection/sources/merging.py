"""Bringing together what several files say of one photo."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from azulejo.collection.cells import locate, stood_in
from azulejo.collection.row import Problem, Record
from azulejo.collection.words import role_named

_SPLITS = ("train", "validation", "test", "reference")


def merged(records: list[Record], problems: list[Problem]) -> list[Record]:
    """A record about a photo fills the empty cells of that photo's tiles, and is itself a tile only if it has none."""
    if not any(record.about_photo for record in records):
        return records
    by_photo = defaultdict(list)
    for record in records:
        by_photo[_photo(record).resolve() if record.cells.get("image") else id(record)].append(record)
    found = []
    for own in by_photo.values():
        remarks = [record for record in own if record.about_photo]
        # Two rows of one sheet are two tiles, even with no corners yet.
        first_file = [record for record in remarks if record.file == remarks[0].file]
        tiles = [record for record in own if not record.about_photo] or first_file
        for tile in tiles:
            cells = dict(tile.cells)
            for remark in (remark for remark in remarks if remark not in tiles):
                said = remark.cells | (
                    {"mask": str(locate(remark.folder, mask).absolute())} if (mask := remark.cells.get("mask")) else {}
                )
                if len({role_named(_role(one)) for one in (cells, said)} - {""}) > 1:
                    problems.append(Problem(tile.where, f"{remark.where} gives its photo another role; correct one"))
                cells |= {name: cell for name, cell in said.items() if cell and not cells.get(name)}
            found.append(replace(tile, cells=cells))
    return found


def with_split_roles(records: list[Record], source: Path, problems: list[Problem], is_sheet: bool) -> list[Record]:
    """Photos in a folder such as `test` have that role where none is given. A sheet has the last word, with a note."""
    root, found, overruled = (source if source.is_dir() else source.parent).absolute(), [], []
    beside = {role_named(path.name) for path in root.parent.glob("*")} if role_named(root.name) else set()
    top = root.parent if len(beside & set(_SPLITS)) > 1 else root
    for record in records:
        above = Path(os.path.relpath((record.folder / record.cells.get("image", "")).absolute(), top)).parts[:-1]
        role = next((role_named(name) for name in reversed(above) if role_named(name) in _SPLITS), "train")
        given = role_named(_role(record.cells))
        if role != "train" and (given == "train" or (is_sheet and not _role(record.cells))):
            overruled.append(record)
        elif role != "train" and not _role(record.cells):
            record = replace(record, cells=record.cells | {"role": role})
        found.append(record)
    if overruled:
        message = (
            f"this and {len(overruled) - 1} more are for training, though their folder says held out; check 'role'"
        )
        problems.append(Problem(overruled[0].where, message, fatal=False))
    return found


def _photo(record: Record) -> Path:
    return locate(record.folder, record.cells["image"])


def _role(cells: dict[str, str]) -> str:
    return cells.get("role") or stood_in(cells).get("role", "")
