"""`azulejo align`. Run again on the same folder, it keeps that sheet's rows and adds the new photos."""

import os
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

from rich.console import Console
from rich.progress import track

from azulejo.cli import options
from azulejo.cli.align_inputs import Inputs
from azulejo.collection import intake
from azulejo.collection.align import Photo
from azulejo.collection.captions import propose_caption, wants_caption
from azulejo.collection.editing import Change, SheetFile
from azulejo.collection.finding.finder import find_in
from azulejo.collection.finding.sight import ENCODER, Sight
from azulejo.collection.proposals import Tile, propose
from azulejo.collection.row import ROLES, SET_ASIDE, UNUSED, Row
from azulejo.collection.sheet import read_rows, to_cells
from azulejo.errors import InputError
from azulejo.files.png import Picture, stored_settings, write_png

# Each holds a decoded photo.
_MOST_WORKERS = 8


def align_photos(
    sources: list[Path], out: Path, whole: bool, size: int, finder: str | None, captions: bool = False
) -> int:
    """The exit status: 1 if any input had to be left out."""
    inputs = Inputs(sources, out, whole)
    sheet = SheetFile(inputs.sheet)
    sheet.refuse_while_open()
    print(*inputs.problems, sep="\n", end="\n" * bool(inputs.problems), file=sys.stderr)
    rows = [row for row in (*inputs.kept, *inputs.new) if row.role not in UNUSED]
    if not (rows or inputs.kept):
        raise InputError("no photo could be read")
    seen, taken = {row.id: to_cells(row, out) for row in inputs.kept}, {row.id.casefold() for row in inputs.kept}
    kept, tiles, replaced = set(map(id, inputs.kept)), [], []
    for origin, tile, crop in _cut_all(rows, size, finder):
        if id(origin) in kept and tile.row is origin:
            tile.new = False
        else:
            replaced += [origin.id] * (id(origin) in kept and origin.id != tile.row.id)
            _name(
                tile,
                origin,
                taken - {origin.id.casefold()} if id(origin) in kept and origin.id == tile.row.id else taken,
            )
        _write_crop(out / f"tiles/{tile.row.id}.png", crop, tile.row)
        tiles.append(tile)
    for training, held_out in dict.fromkeys(pair[:2] for pair in propose(tiles)):
        print(
            f"Training tile '{training}' looks like held-out tile '{held_out}', which may stop a study; if they are"
            " one design, give them one name in the review.",
            file=sys.stderr,
        )
    for tile in tiles:
        if (tile.new or captions) and wants_caption(tile.row):
            propose_caption(tile)
    changes = inputs.credits + [Change(name, seen[name], None) for name in dict.fromkeys(replaced)]
    changes += [change for tile in tiles if (change := _change(seen.get(tile.row.id), to_cells(tile.row, out)))]
    sheet.create()
    if changes:
        sheet.apply(changes, skip_conflicts=True)
    inputs.remember()
    if inputs.credits:
        print(f"{len(inputs.credits)} rows got a credit.")
    _tell([tile.row for tile in tiles if tile.new], inputs.sheet)
    return int(any(problem.fatal for problem in inputs.problems))


def _cut_all(rows: list[Row], size: int, finder: str | None) -> Iterator[tuple[Row, Tile, Picture]]:
    """Each row's tiles with their crops, several photos at a time."""
    by_photo = defaultdict(list)
    for row in rows:
        by_photo[row.image.resolve()].append(row)
    sight = _sight(finder) if any(row.corners is None for row in rows) else None

    def cut(path: Path) -> list[tuple[Row, Tile, Picture]]:
        photo, own = Photo(path), by_photo[path]
        found = find_in(photo, sight) if sight and any(row.corners is None for row in own) else []
        outlined = [(row, one) for row in own for one in ([row] if row.corners else intake.outlined(row, found))]
        return [(row, intake.cut(one, photo), intake.cut(one, photo, size).picture) for row, one in outlined]

    pool = ThreadPoolExecutor(min(_MOST_WORKERS, os.cpu_count() or 1))
    try:
        for done in track(pool.map(cut, by_photo), "Finding tiles", len(by_photo), console=Console(stderr=True)):
            yield from done
    finally:
        pool.shutdown(cancel_futures=True)


def _sight(finder: str | None) -> Sight:
    import torch

    # The photos are the threads.
    torch.set_num_threads(1)
    return Sight(options.model_folder(finder or ENCODER, "encoder"))


def _name(tile: Tile, origin: Row, taken: set[str]) -> None:
    """A new row gets a free id and its detected symmetry."""
    row = tile.row
    names = (row.id if number == 1 else f"{row.id}-{number}" for number in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    symmetry = row.symmetry or ("" if row.role in SET_ASIDE else tile.group)
    tile.row = replace(row, id=name, symmetry=symmetry, design=name if row.design == row.id else row.design)
    tile.unnamed = origin.design == origin.id


def _change(before: dict[str, str] | None, after: dict[str, str]) -> Change | None:
    if before is None:
        return Change(after["id"], None, after)
    names = [name for name, cell in after.items() if before.get(name, "") != cell]
    return (
        Change(after["id"], {name: before.get(name, "") for name in names}, {name: after[name] for name in names})
        if names
        else None
    )


def _write_crop(path: Path, crop: Picture, row: Row) -> None:
    options.refuse_to_overwrite([path], "aligned" in stored_settings(path))
    write_png(path, crop, {"aligned": row.corners})


def _tell(added: list[Row], sheet: Path) -> None:
    for photo in sorted({row.image for row in added} - {row.image for row in added if row.role != "review"}):
        print(f"{photo}: tile not found with confidence; set aside for review", file=sys.stderr)
    roles = Counter(row.role for row in read_rows([sheet])[0])
    if not (roles["train"] and roles["reference"]):
        need = "A study needs a sharp, ornamented reference and a training tile of another design"
        print(f"{need}; add photos, or choose them in the review.", file=sys.stderr)
    print(
        f"{len(added)} rows added. The sheet has {', '.join(f'{roles[role]} {role}' for role in ROLES if roles[role])}."
    )
    print(f"Next: azulejo review {shlex.quote(str(sheet))}")
