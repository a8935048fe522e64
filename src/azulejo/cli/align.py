"""`azulejo align`. Run again on the same folder, it keeps that sheet's rows and adds the new photos."""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rich.console import Console
from rich.progress import track

from azulejo.cli import options
from azulejo.collection import intake
from azulejo.collection.align import Photo
from azulejo.collection.check import photo_problems
from azulejo.collection.inventory import Inventory
from azulejo.collection.proposals import Tile, propose
from azulejo.collection.row import ROLES, WHOLE, Problem, Row
from azulejo.collection.sheet import read_rows, to_cells, to_csv
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json, write_text
from azulejo.files.png import stored_settings, write_png
from azulejo.geometry import quads, tolerant
from azulejo.report.review import is_review, write_preview, write_review

_PREVIEW_SIDE = 1600
# The photos seen so far, so that dropped ones stay dropped, and the sheets that nobody has edited.
_MEMORY = ".align.json"


def align_photos(sources: list[Path], out: Path, whole: bool, size: int) -> int:
    """The exit status: 1 if any input had to be left out."""
    if any(source.is_dir() and out.resolve().is_relative_to(source.resolve()) for source in sources):
        raise InputError(
            f"{out} lies inside the folder of photos, so its tiles would be read as photos; choose a folder beside it"
        )
    page = out / "review.html"
    options.refuse_to_overwrite([page], page.is_file() and is_review(page))
    memory = read_json(out / _MEMORY) if (out / _MEMORY).exists() else {"photos": [], "sheets": []}
    kept, new, problems = _read(sources, out, memory["photos"], whole)
    for problem in problems:
        print(problem, file=sys.stderr)
    by_photo, taken = defaultdict(list), {row.id.casefold() for row in kept}
    for row in (*kept, *new):
        by_photo[row.image.resolve()].append(row)
    if not by_photo:
        raise InputError("no photo could be read")
    tiles, photos, earlier = [], [], {id(row) for row in kept}
    for path, rows in track(by_photo.items(), "Finding tiles", console=Console(stderr=True), transient=True):
        photo = Photo(path)
        own = [
            _tile(found, row, photo, id(row) in earlier, taken) for row in rows for found in intake.outlined(row, photo)
        ]
        photos.append(_write_pictures(own, photo, out, size))
        tiles += own
    propose(tiles)
    rows = [tile.row for tile in tiles]
    sheet = _write_sheet(out, to_csv(rows, out), memory, changed=bool(new) or rows != kept)
    write_json(
        out / _MEMORY, memory | {"photos": sorted({*memory["photos"], *(digest.of_file(path) for path in by_photo)})}
    )
    write_review(page, photos, [to_cells(row, out) for row in rows], ROLES)
    _tell(rows, sheet, page)
    return int(any(problem.fatal for problem in problems))


def _read(sources: list[Path], out: Path, seen: list[str], whole: bool) -> tuple[list[Row], list[Row], list[Problem]]:
    """The rows of the sheet that is already in `out`, the new rows, and what is wrong with any others."""
    inventory, sheet = Inventory(), out / "annotations.csv"
    kept, faults = read_rows([sheet]) if sheet.exists() else ([], [])
    if faults := faults + photo_problems(kept, inventory):
        raise InputError("\n".join(map(str, faults)))
    rows, problems = read_rows(source for source in sources if source.resolve() != sheet.resolve())
    rows = [replace(row, corners=row.corners or WHOLE) if whole else row for row in rows]
    problems += photo_problems(rows, inventory)
    faulty = {problem.where for problem in problems if problem.fatal}
    known = {*(seen if sheet.exists() else ()), *(inventory.hash(row.image) for row in kept)}
    return kept, [row for row in rows if row.where not in faulty and inventory.hash(row.image) not in known], problems


def _tile(row: Row, origin: Row, photo: Photo, kept: bool, taken: set[str]) -> Tile:
    """What the user has filled in stays; a new row gets a free id and its detected symmetry."""
    tile = intake.cut(row, photo)
    if kept and row is origin:
        return replace(tile, new=False)
    names = (row.id if number == 1 else f"{row.id}-{number}" for number in count(1))
    name = row.id if kept else next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    symmetry = row.symmetry or ("" if row.role == "review" else tile.group)
    renamed = replace(row, id=name, symmetry=symmetry, design=name if row.design == row.id else row.design)
    return replace(tile, row=renamed, new=origin.design == origin.id)


def _write_pictures(tiles: list[Tile], photo: Photo, out: Path, size: int) -> dict[str, Any]:
    """The crops and the preview of one photo, and what the review page needs to know of them."""
    shown = {}
    for tile in tiles:
        path = out / f"tiles/{tile.row.id}.png"
        options.refuse_to_overwrite([path], "aligned" in stored_settings(path))
        write_png(path, intake.cut(tile.row, photo, size).picture, {"aligned": tile.row.corners})
        remark = tolerant.contradiction(tile.scores, tile.row.symmetry)
        shown[tile.row.id] = {
            "crop": quote(f"tiles/{path.name}"),
            "detected": tolerant.settle(tile.scores),
            "remark": remark,
        }
    image, scale = to_cells(tiles[0].row, out)["image"], min(1, _PREVIEW_SIDE / max(photo.size))
    preview = f"previews/{digest.of_data(image)}.jpg"
    write_preview(
        out / preview,
        photo.cut(
            quads.rectangle(*photo.size), (max(1, round(photo.size[0] * scale)), max(1, round(photo.size[1] * scale)))
        ),
    )
    return {"image": image, "preview": preview, "size": photo.size, "tiles": shown}


def _write_sheet(out: Path, text: str, memory: dict[str, list[str]], changed: bool) -> Path:
    """A sheet that the user has edited is never written to: the new one goes beside it."""
    candidates = (out / ("annotations.csv" if number == 1 else f"annotations-{number}.csv") for number in count(1))
    if not changed:
        return next(candidates)
    path = next(path for path in candidates if not path.exists() or digest.of_file(path) in memory["sheets"])
    # The byte order mark lets Excel show accents and Chinese names.
    memory["sheets"].append(digest.of_file(write_text(path, "\ufeff" + text)))
    return path


def _tell(rows: list[Row], sheet: Path, page: Path) -> None:
    roles = Counter(row.role for row in rows)
    for photo in sorted({row.image for row in rows} - {row.image for row in rows if row.role != "review"}):
        print(f"{photo}: tile not found with confidence; set aside for review", file=sys.stderr)
    if not (roles["train"] and roles["reference"]):
        print(
            "A study needs a reference and a training tile of different designs; add photos, or accept tiles in the"
            " review.",
            file=sys.stderr,
        )
    print(", ".join(f"{roles[role]} {role}" for role in ROLES))
    print(
        f"Sheet: {sheet}"
        + (
            ""
            if sheet.name == "annotations.csv"
            else " (your edited rows and the new ones; rename it to annotations.csv)"
        )
    )
    print(f"Review: {page.resolve()}")
