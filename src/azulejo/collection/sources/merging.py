"""Bringing together what several files say of one photo."""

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
    for record in records:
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


def _photo(record: Record) -> Path:
    return locate(record.folder, record.cells["image"])
