"""`azulejo check`."""

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from azulejo.collection.align import Photo
from azulejo.collection.check import check
from azulejo.collection.intake import cut
from azulejo.collection.inventory import Inventory
from azulejo.collection.leaks import lookalikes
from azulejo.collection.proposals import Tile
from azulejo.collection.row import SET_ASIDE, Problem, Row, sides_of_designs
from azulejo.collection.sheet import to_csv
from azulejo.geometry import tolerant


def check_sheet(sheet: Path, quick: bool) -> int:
    """The exit status: 1 if the workflow would refuse the sheet."""
    rows, problems = check(sheet, Inventory())
    if not quick:
        faulty = {problem.where for problem in problems if problem.fatal}
        problems += _picture_problems(
            [row for row in rows if row.where not in faulty and row.corners and row.role not in SET_ASIDE]
        )
    sys.stdout.buffer.write(to_csv(rows, sheet if sheet.is_dir() else sheet.parent).encode())
    for problem in problems:
        print(problem, file=sys.stderr)
    fatal = sum(problem.fatal for problem in problems)
    print(f"{len(rows)} tiles, {fatal} problems, {len(problems) - fatal} notes", file=sys.stderr)
    return int(fatal > 0)


def _picture_problems(rows: list[Row]) -> Iterator[Problem]:
    tiles: dict[str, Tile] = {}
    for path, own in groupby(sorted(rows, key=lambda row: row.image), lambda row: row.image):
        photo = Photo(path)
        tiles |= {row.id: cut(row, photo) for row in own}
    for name, tile in tiles.items():
        if remark := tolerant.contradiction(tile.scores, tile.row.symmetry):
            yield Problem(tile.row.where, f"'{name}' is {remark}; look at its label and corners", fatal=False)
    sides = sides_of_designs(rows)
    for one in lookalikes({row.id: (sides[row.design], row.design) for row in rows}, lambda name: tiles[name].picture):
        yield Problem(tiles[one.first].row.where, one.message, one.is_leak)
