"""Which rows `azulejo align` has already, and which of those that it is given are new."""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from azulejo.collection.check import photo_problems
from azulejo.collection.editing import Change
from azulejo.collection.inventory import Inventory
from azulejo.collection.row import UNUSED, WHOLE, Problem, Row
from azulejo.collection.sheet import read_rows, sheet_in
from azulejo.collection.sources.merging import file_name
from azulejo.errors import InputError
from azulejo.files.atomic import read_json, write_json

# The photos seen so far, so that one whose rows were deleted stays out.
_MEMORY = ".align.json"
_CREDITS = ("credit", "license", "source")


class Inputs:
    def __init__(self, sources: list[Path], out: Path, whole: bool) -> None:
        if any(source.is_dir() and out.resolve().is_relative_to(source.resolve()) for source in sources):
            raise InputError(
                f"{out} lies inside the folder of photos, so its tiles would be read as photos; choose one beside it"
            )
        self.out, self.inventory = out, Inventory()
        self.sheet = found if (found := sheet_in(out)) != out else out / "annotations.csv"
        self.kept, faults = read_rows([self.sheet]) if self.sheet.exists() else ([], [])
        faults += photo_problems([row for row in self.kept if row.role not in UNUSED], self.inventory)
        rows, self.problems = read_rows(source for source in sources if source.resolve() != self.sheet.resolve())
        # Going on without a folder's export or sheet would lose its outlines and roles for good.
        faults += [one for one in self.problems if one.where in map(str, sources)]
        if fatal := [str(fault) for fault in faults if fault.fatal]:
            raise InputError("\n".join(fatal))
        self.names = {file_name(row.image) for row in self.kept}
        self.credits = self._credits(rows)
        rows = [row for row in rows if not self._only_describes(row)]
        rows = [replace(row, corners=row.corners or WHOLE) if whole else row for row in rows]
        self.problems += photo_problems(rows, self.inventory)
        faulty = {problem.where for problem in self.problems if problem.fatal}
        self.seen = (
            set(read_json(out / _MEMORY)["photos"]) if self.sheet.exists() and (out / _MEMORY).exists() else set()
        )
        self.new = self._new([row for row in rows if row.where not in faulty], set(map(Path.resolve, sources)))

    def remember(self) -> None:
        write_json(self.out / _MEMORY, {"photos": sorted(self.seen | self._hashes([*self.kept, *self.new]))})

    def _credits(self, rows: list[Row]) -> list[Change]:
        """For the empty credits of the sheet's rows, from whatever else names their photos."""
        said = defaultdict(list)
        for row in rows:
            said[self.inventory.hash(row.image) if row.image.is_file() else file_name(row.image)].append(row)
        changes, photos_named = [], Counter(map(file_name, {row.image for row in self.kept}))
        for row in (row for row in self.kept if row.image.is_file()):
            by_name = said[file_name(row.image)] if photos_named[file_name(row.image)] == 1 else []
            cells = {
                column: getattr(other, column)
                for other in (*by_name, *said[self.inventory.hash(row.image)])
                for column in _CREDITS
                if getattr(other, column) and not getattr(row, column)
            }
            changes += [Change(row.id, dict.fromkeys(cells, ""), cells)] * bool(cells)
        return changes

    def _only_describes(self, row: Row) -> bool:
        """Whether it is a credit, from a sheet that lies elsewhere, for a photo that has its rows already."""
        return not (row.corners or row.image.exists()) and file_name(row.image) in self.names

    def _new(self, rows: list[Row], named: set[Path]) -> list[Row]:
        listed = self._hashes(self.kept)
        unlisted = [row for row in rows if self.inventory.hash(row.image) not in listed]
        deleted = {
            row.image
            for row in unlisted
            if self.inventory.hash(row.image) in self.seen and row.image.resolve() not in named
        }
        if deleted:
            message = f"left out with {len(deleted) - 1} more whose rows were deleted; name a photo to bring it back"
            self.problems.append(Problem(str(min(deleted)), message, fatal=False))
        if described := [
            row for row in rows if self.inventory.hash(row.image) in listed and (row.corners or row.role != "train")
        ]:
            message = f"not read, with {len(described) - 1} more rows, as the sheet has their photos already"
            self.problems.append(Problem(described[0].where, message, fatal=False))
        return [row for row in unlisted if row.image not in deleted]

    def _hashes(self, rows: list[Row]) -> set[str]:
        return {self.inventory.hash(row.image) for row in rows if row.image.is_file()}
