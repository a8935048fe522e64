"""From an annotation tool's export to records. What is not read of it is named."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from azulejo.collection.cells import leading_role, roles_in
from azulejo.collection.row import Problem, Record
from azulejo.collection.sources import coco, label_studio, labelme
from azulejo.collection.sources.addresses import find_photos
from azulejo.collection.sources.shapes import Points, Shape, text_of
from azulejo.collection.sources.table import unread_cells
from azulejo.collection.words import CAPTION_NAMES, COLUMN_NAMES, VALUES, YES, plain, role_in_name, role_named, words_of
from azulejo.errors import InputError
from azulejo.files.photos import SUFFIXES
from azulejo.files.spreadsheet import read_text
from azulejo.geometry import quads


class NoExport(InputError):
    """JSON of some other kind."""


def read_export(path: Path, problems: list[Problem]) -> list[Record]:
    tool, shapes = _shapes(path)
    subset = next(filter(role_in_name, reversed(words_of(path.stem))), "")
    addresses = dict.fromkeys(shape.address for shape in shapes)
    photos = _own_photo(path, *addresses) if tool == "LabelMe" else find_photos(addresses, path.parent, subset)
    records: list[Record] = []
    for shape in shapes:
        where, photo = f"{path}, {shape.place}", photos[shape.address]
        corners = None if shape.points is None else _four_corners(shape.points)
        if fault := photo if isinstance(photo, str) else _fault(shape, corners):
            problems.append(Problem(where, fault))
            # Else a folder would offer the photo again, without the role that it was given.
            records += [] if isinstance(photo, str) else [Record(where, path.parent, {"image": str(photo.absolute())})]
            continue
        cells, roles = _cells(shape)
        cells = {"role": leading_role(roles)} | cells | {"image": str(Path(photo).absolute())}
        if "train" in roles and len(roles) > 1:
            problems.append(Problem(where, f"its role is both train and {cells['role']}; the latter is taken", False))
        if corners is None:
            problems.append(Problem(where, f"{shape.address} has no outline in this export", fatal=False))
        else:
            cells["corners"] = " ".join(f"{value:.2f}" for value in corners.ravel())
        record = Record(where, path.parent, cells, about_photo=corners is None, described_in=(path,))
        records.append(replace(record, annotated_size=shape.size, may_be_unturned=tool == "COCO"))
    problems += unread_cells(path, records)
    return records


def _shapes(path: Path) -> tuple[str, list[Shape]]:
    try:
        content = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}); export it again") from None
    first = content[0] if isinstance(content, list) and content else content
    keys = first.keys() if isinstance(first, dict) else set()
    reader: Any
    if "shapes" in keys:
        tool, reader = "LabelMe", labelme
    elif "images" in keys:
        tool, reader = "COCO", coco
    elif keys >= {"data", "annotations"} or keys >= {"data", "id"} or keys >= {"image", "id"}:
        tool, reader, content = "Label Studio", label_studio, content if isinstance(content, list) else [content]
    else:
        raise NoExport(f"{path} is no Label Studio, COCO or LabelMe export; export it as one")
    try:
        return tool, list(reader.shapes(content))
    except (KeyError, TypeError, ValueError, OverflowError, AttributeError) as error:
        cause = f"an entry lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} cannot be read as a {tool} export: {cause}") from None


def _own_photo(path: Path, address: str) -> dict[str, Path | str]:
    """LabelMe names its file after the photo, and the two are often renamed together."""
    named = path.parent / address.replace("\\", "/")
    endings = (ending for suffix in SUFFIXES for ending in (suffix, suffix.upper()))
    beside = next(filter(Path.is_file, map(path.with_suffix, endings)), None)
    if beside is None:
        return find_photos([address], path.parent)
    if named.suffix.lower() not in SUFFIXES or not named.is_file():
        return {address: beside}
    if named.stem == beside.stem and named.parent.samefile(path.parent):
        return {address: named}
    raise InputError(f"{path}: its imagePath names {address}, but the photo beside it is {beside.name}; correct one")


def _fault(shape: Shape, corners: Points | None) -> str:
    if shape.unusable:
        return f"{shape.unusable}; draw the tile as a polygon of four corners"
    if shape.points is not None and corners is None:
        return f"these {len(shape.points)} points make no quadrilateral; mark the four corners"
    return ""


def _four_corners(points: Points) -> Points | None:
    distinct = np.unique(points, axis=0)
    if len(distinct) == 4:
        return distinct
    around = quads.enclosing(distinct) if len(distinct) > 4 else None
    return around if around is not None and quads.overlap(around, distinct) > 0.9 else None


def _cells(shape: Shape) -> tuple[dict[str, str], set[str]]:
    """Its cells, and apart from them every role that it is given.

    A field that is named like a column fills it. Any other may still be a role or a symmetry, as a label may.
    """
    cells: dict[str, str] = {}
    roles = set()
    labels = [*shape.labels, *(label for name, own in shape.choices.items() if not _column(name) for label in own)]
    for label in dict.fromkeys(map(str, filter(None, labels))):
        if role := role_in_name(label):
            roles.add(role)
        else:
            column = "symmetry" if _is_symmetry(label) else "motif"
            cells[column] = f"{cells[column]} {label}" if column in cells else label
    for name, value in (shape.fields | {name: own for name, own in shape.choices.items() if _column(name)}).items():
        text, column = " ".join(text_of(value).split()), _column(name)
        named = [(role_in_name if column else role_named)(item) for item in text.split(", ")] * (column in ("", "role"))
        roles.update(filter(None, named))
        if named and all(named):
            continue
        if column:
            cells[column] = text
        elif plain(text) in YES and _is_symmetry(name):
            cells["symmetry"] = name
        else:
            cells[f"{name} in export" if plain(name) in COLUMN_NAMES else name] = text
    return cells, roles | roles_in(cells)


def _column(name: str) -> str:
    """A tool's ids and geometry are its own."""
    column = "caption" if plain(name) in map(plain, CAPTION_NAMES) else COLUMN_NAMES.get(plain(name), "")
    return "" if column in ("id", "image", "corners") else column


def _is_symmetry(word: str) -> bool:
    return plain(word) in VALUES["symmetry"]
