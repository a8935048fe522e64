"""Everything that can be wrong with a collection, found in one pass."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from azulejo.collection.inventory import Inventory
from azulejo.collection.row import SET_ASIDE, UNUSED, WHOLE, Problem, Row, sides_of_designs
from azulejo.collection.sheet import read_rows
from azulejo.errors import InputError
from azulejo.geometry import quads
from azulejo.geometry.shape import aspect
from azulejo.geometry.square import GROUPS, needs_square

# Share of the photo's longer side by which a corner may overshoot its edge.
_OVERSHOOT = 0.01
_MAX_SQUARE_ASPECT = 1.4


def check(source: Path, inventory: Inventory) -> tuple[list[Row], list[Problem]]:
    rows, problems = read_rows([source])
    return rows, problems + collection_problems(source, rows, inventory)


def collection_problems(source: Path, every_row: list[Row], inventory: Inventory) -> list[Problem]:
    rows = [row for row in every_row if row.role not in UNUSED]
    problems = photo_problems(rows, inventory)
    if not rows:
        problems.append(Problem(str(source), "no tiles; add a row for each, or give a folder that has photos"))
    elif not any(row.role == "reference" for row in rows):
        remedy = "give a tile the role 'reference', or let `azulejo align` propose roles"
        problems.append(Problem(str(source), f"no reference; {remedy}"))
    sides = sides_of_designs(rows)
    for row in rows:
        if row.role in ("train", "validation") and sides[row.design] != row.role:
            unused = "not trained on" if row.role == "train" else "not validated on"
            problems.append(Problem(row.where, f"{unused}, as design '{row.design}' is held out", False))
    for row in every_row:
        if row.mask and row.role != "dropped" and not is_restored(row):
            reason = "only references are, and the walls of cells that are in use"
            problems.append(Problem(row.where, f"it is not restored, as {reason}", False))
    if waiting := sum(row.role == "review" for row in rows):
        problems.append(
            Problem(str(source), f"rows set aside until their role is changed from 'review': {waiting}", False)
        )
    return problems


def photo_problems(rows: list[Row], inventory: Inventory) -> list[Problem]:
    inventory.preload(row.image for row in rows)
    faults = [Problem(row.where, fault) for row in rows for fault in _faults(row, inventory)]
    faulty = {fault.where for fault in faults}
    first_rows = {row.image: row for row in reversed(rows) if row.where not in faulty}
    return faults + [
        Problem(row.where, remark, False) for row in first_rows.values() for remark in _remarks(row, inventory)
    ]


def is_restored(row: Row) -> bool:
    on_a_wall = row.extra.get("found") == "wall" and row.role not in SET_ASIDE
    return bool(row.mask) and (row.role == "reference" or on_a_wall)


def must_be_square(row: Row) -> bool:
    """A wall's lattice knows its cells' shape better than one cell's corners do."""
    return row.extra.get("cell") == "square" or _is_labelled_square(row)


def _is_labelled_square(row: Row) -> bool:
    moves = GROUPS.get("diag" if row.symmetry == "diagonal" else row.symmetry, ())
    return row.laying == "rotate" or any(map(needs_square, moves))


def _remarks(row: Row, inventory: Inventory) -> Iterator[str]:
    facts = inventory.photo(row.image)
    yield from (f"{row.image.name}: {remark}" for remark in facts["remarks"])
    if facts["turned"] and row.may_be_unturned and row.corners:
        yield (
            f"{row.image.name} is turned by EXIF, which some COCO tools pass over; its outlines are taken on the photo"
            " as displayed, so look at them in `azulejo review`"
        )


def _faults(row: Row, inventory: Inventory) -> Iterator[str]:
    try:
        width, height = inventory.photo(row.image)["size"]
        if row.mask and tuple(inventory.photo(row.mask)["size"]) != (width, height):
            yield f"the mask {row.mask.name} is not {width} x {height} px, as its photo is; draw it on the photo"
        elif row.mask:
            inventory.mask(row.mask)
    except InputError as error:
        yield str(error)
        return
    photo = f"{row.image.name}, which is {width} x {height} px as displayed"
    if row.annotated_size == (height, width) != (width, height) and inventory.photo(row.image)["turned"]:
        yield (
            f"annotated at {height} x {width} on {photo}: EXIF turns it, and tools differ on that; export from Label"
            " Studio as JSON, or give `azulejo align` the photo alone"
        )
        return
    if row.annotated_size not in (None, (width, height)):
        yield f"annotated at {row.annotated_size} on {photo}; annotate the photo as it is now, upright"
    if row.corners is None:
        return
    quad = quads.rectangle(width, height) if row.corners == WHOLE else np.array(row.corners)
    slack = _OVERSHOOT * max(width, height)
    if quad.min() < -slack or (quad.max(axis=0) > np.array([width, height]) + slack).any():
        yield f"corners lie outside {photo}; give them in its pixels, x before y"
    elif row.corners == WHOLE and (flaw := quads.flaw(quad)):
        yield f"{photo}, cannot be a tile: {flaw}; use a larger photo"
    elif (
        _is_labelled_square(row)
        and row.extra.get("cell") != "square"
        and max(ratio := aspect(quad, (width, height)), 1 / ratio) > _MAX_SQUARE_ASPECT
    ):
        yield f"its symmetry or laying needs a square, but the corners show {ratio:.2f} to 1; correct one of them"
