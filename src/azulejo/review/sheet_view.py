"""The sheet as the page sees it. The file is the only state: this is read again whenever that changes."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azulejo.collection.check import collection_problems
from azulejo.collection.inventory import Inventory
from azulejo.collection.picture_check import PictureCheck
from azulejo.collection.row import Problem, Row
from azulejo.collection.sheet import read_rows, to_cells
from azulejo.errors import InputError
from azulejo.files import digest

# The pictures are compared at most this often.
_QUIET_SECONDS = 0.7


@dataclass(frozen=True)
class Reading:
    version: str
    rows: list[Row]
    cells: list[dict[str, str]]
    faults: list[Problem]
    # The photos and masks that the sheet names, by their cell. No other file is served.
    files: dict[str, Path]


class SheetView:
    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.Lock()
        self.reading = self._read(digest.of_file(path)[:16])
        self.checked: tuple[Reading | None, list[Problem]] = None, []
        self.problems: dict[str, Any] = {"version": "", "done": False, "list": []}

    def current(self) -> Reading:
        with self.lock:
            if (version := digest.of_file(self.path)[:16]) != self.reading.version:
                self.reading = self._read(version)
            return self.reading

    def keep_checking(self, stop: threading.Event) -> None:
        """For a thread of its own: `check`'s quick problems after every change."""
        inventory = Inventory()
        while not stop.wait(0.1):
            if (reading := self.reading) is not self.checked[0]:
                inventory.checked.clear()
                found = reading.faults + collection_problems(self.path, reading.rows, inventory)
                self._publish(reading, found, done=False)
                self.checked = reading, found

    def keep_comparing(self, stop: threading.Event) -> None:
        """For another thread, as it can take minutes: the problems that only the pictures show."""
        pictures, compared = PictureCheck(), None
        while not stop.wait(_QUIET_SECONDS):
            reading, found = self.checked
            if reading is self.reading and reading is not compared:
                try:
                    more = list(pictures.problems(reading.rows, found))
                except InputError as error:
                    more = [Problem(str(self.path), str(error))]
                if (compared := reading) is self.reading:
                    self._publish(reading, found + more, done=True)

    def _publish(self, reading: Reading, problems: list[Problem], done: bool) -> None:
        ids = {row.where: row.id for row in reading.rows}
        listed = [
            {
                "id": ids.get(one.where, ""),
                "message": str(one) if one.where not in ids and ", row " in one.where else one.message,
                "fatal": one.fatal,
            }
            for one in sorted(problems, key=lambda one: not one.fatal)
        ]
        self.problems = {"version": f"{reading.version}-{done}", "done": done, "list": listed}

    def _read(self, version: str) -> Reading:
        rows, faults = read_rows([self.path])
        cells = [to_cells(row, self.path.parent) for row in rows]
        named = (
            (own[column], getattr(row, column))
            for row, own in zip(rows, cells, strict=True)
            for column in ("image", "mask")
        )
        return Reading(version, rows, cells, faults, {name: path for name, path in named if path})
