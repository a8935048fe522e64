"""What only the pictures show: labels that they contradict, and leaks across the split."""

from collections.abc import Iterator
from pathlib import Path

from azulejo.collection.align import Photo
from azulejo.collection.check import must_be_square
from azulejo.collection.intake import cut
from azulejo.collection.leaks import lookalikes
from azulejo.collection.proposals import Tile
from azulejo.collection.row import SET_ASIDE, Problem, Row, sides_of_designs
from azulejo.geometry import tolerant


class PictureCheck:
    """It keeps the tiles that it has cut, for a sheet that is checked again and again."""

    def __init__(self) -> None:
        self.tiles: dict[str, Tile] = {}

    def problems(self, every_row: list[Row], known: list[Problem]) -> Iterator[Problem]:
        """Rows with a `known` fault are passed over."""
        faulty = {problem.where for problem in known if problem.fatal}
        rows = {
            row.id: row for row in every_row if row.where not in faulty and row.corners and row.role not in SET_ASIDE
        }
        tiles, sides = self._cut(list(rows.values())), sides_of_designs(every_row)
        for name, row in rows.items():
            if remark := tolerant.contradiction(tiles[name].scores, row.symmetry):
                yield Problem(row.where, f"'{name}' is {remark}; look at its label and corners", fatal=False)
        split = {name: (sides[row.design], row.design) for name, row in rows.items()}
        for one in lookalikes(split, lambda name: tiles[name].picture):
            yield Problem(rows[one.first].where, one.message, one.is_leak)

    def _cut(self, rows: list[Row]) -> dict[str, Tile]:
        keys = {row.id: str([row.image, row.corners, must_be_square(row)]) for row in rows}
        opened: dict[Path, Photo] = {}
        for row in sorted(rows, key=lambda row: row.image):
            if keys[row.id] not in self.tiles:
                opened = opened if row.image in opened else {row.image: Photo(row.image)}
                self.tiles[keys[row.id]] = cut(row, opened[row.image])
        return {name: self.tiles[key] for name, key in keys.items()}
