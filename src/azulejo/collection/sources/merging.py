"""Bringing together what several files say of one photo."""

import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from azulejo.collection.cells import given_role, locate
from azulejo.collection.row import Problem, Record


def merged(records: list[Record], problems: list[Problem]) -> list[Record]:
    """A record about a photo fills the empty cells of that photo's tiles, and is itself a tile only if it has none."""
    if not any(record.about_photo for record in records):
        return records
    by_photo = defaultdict(list)
    for record in _joined_by_name(records, problems):
        by_photo[_photo(record).resolve() if record.cells.get("image") else id(record)].append(record)
    found = []
    for own in by_photo.values():
        remarks = [record for record in own if record.about_photo]
        # Two rows of one sheet are two tiles, even with no corners yet.
        first_file = [one for one in remarks if one.described_in and one.described_in == remarks[0].described_in]
        tiles = [record for record in own if not record.about_photo] or first_file or remarks[:1]
        for tile in tiles:
            cells, files = dict(tile.cells), tile.described_in
            for remark in (remark for remark in remarks if remark not in tiles):
                said = remark.cells | (
                    {"mask": str(locate(remark.folder, mask).absolute())} if (mask := remark.cells.get("mask")) else {}
                )
                if len({given_role(cells), given_role(said)} - {""}) > 1:
                    problems.append(Problem(tile.where, f"{remark.where} gives its photo another role; correct one"))
                cells |= {name: cell for name, cell in said.items() if cell and not cells.get(name)}
                files += remark.described_in
            found.append(replace(tile, cells=cells, described_in=files))
    return found


def _joined_by_name(records: list[Record], problems: list[Problem]) -> list[Record]:
    """A sheet of credits may lie anywhere. Where its path leads to no photo, the photo of that name is meant."""
    astray = {id(one) for one in records if one.about_photo and one.cells.get("image") and not _photo(one).exists()}
    named = defaultdict(set)
    for record in records:
        if id(record) not in astray and record.cells.get("image"):
            named[file_name(_photo(record))].add(_photo(record).resolve())
    joined, unmatched = [], defaultdict(list)
    for record in records:
        photos = named[file_name(_photo(record))] if id(record) in astray else set()
        if len(photos) > 1:
            problems.append(Problem(record.where, "several photos have that name; give its path from this sheet"))
        elif photos:
            joined.append(replace(record, cells=record.cells | {"image": str(min(photos))}))
        elif id(record) in astray and any(one.described_in != record.described_in for one in (records[0], records[-1])):
            unmatched[record.described_in].append(record)
        else:
            joined.append(record)
    for own in unmatched.values():
        problems.append(Problem(own[0].where, f"it and {len(own) - 1} more rows name no photo that is here", False))
    return joined


def file_name(photo: Path) -> str:
    return unicodedata.normalize("NFC", photo.name).casefold()


def _photo(record: Record) -> Path:
    return locate(record.folder, record.cells["image"])
