"""The pictures that `azulejo score` is given: samples, a reference and real tiles, brought to one size."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from azulejo.collection.align import Photo
from azulejo.collection.check import photo_problems
from azulejo.collection.duplicates import copies_between
from azulejo.collection.inventory import Inventory
from azulejo.collection.row import SET_ASIDE, Row
from azulejo.collection.sheet import read_rows
from azulejo.errors import InputError
from azulejo.files.folders import photos_in
from azulejo.files.generated import left_out, sort_out
from azulejo.files.photos import KINDS, photo_size, read_photo
from azulejo.files.png import Picture
from azulejo.geometry import quads
from azulejo.metrics.outside import at_common_size

_MIN_SIDE, _MAX_SIDE = 16, 2048


def methods_of(sources: list[Path]) -> dict[Path, str]:
    """Each image's method: the folder that was named, with as many folders above as tell it from another.

    If only one is named, each of its subfolders is a method.
    """

    def folder_of(path: Path, source: Path) -> Path:
        below = path.relative_to(source).parts[:-1] if len(sources) == 1 else ()
        return Path(os.path.abspath(source if source.is_dir() else source.parent), *below[:1])

    images: dict[Path, Path] = {}
    for source in sources:
        found = {path: folder_of(path, source) for path in _images_in(source)}
        images |= {path: found[path] for path in (_samples_among(found, source) if source.is_dir() else found)}
    folders = set(images.values())

    def name(folder: Path) -> str:
        tails = (folder.parts[-depth:] for depth in range(1, len(folder.parts) + 1))
        return "/".join(next(own for own in tails if sum(one.parts[-len(own) :] == own for one in folders) == 1))

    names = {folder: name(folder) for folder in folders}
    return {path: names[folder] for path, folder in images.items()}


def _samples_among(methods: dict[Path, Path], source: Path) -> list[Path]:
    """Of the pictures in a folder, each with its method. The others are named on the terminal."""
    samples, others = sort_out(methods, source, methods.__getitem__)
    for line in left_out(others):
        print(line, file=sys.stderr)
    return samples


def real_rows(source: Path) -> list[Row]:
    rows, problems = read_rows([source])
    rows = [row for row in rows if row.role not in SET_ASIDE]
    if faults := [str(one) for one in (*problems, *photo_problems(rows, Inventory())) if one.fatal]:
        raise InputError("\n".join(faults))
    if not rows:
        raise InputError(f"{source} holds no tile; give --real a folder of cropped tiles, or a sheet")
    return rows


def least_area(images: Iterable[Path], real: Iterable[Row]) -> int:
    """In pixels. Everything is scored at the size of the smallest, as enlarging would blur it."""
    areas = {str(path): float(np.prod(photo_size(path))) for path in images}
    for row in real:
        outlined = isinstance(row.corners, list)
        areas[row.where] = float(np.prod(quads.sides(np.array(row.corners))[:2] if outlined else photo_size(row.image)))
    if areas[smallest := min(areas, key=areas.__getitem__)] < _MIN_SIDE**2:
        raise InputError(f"{smallest}: pictures under {_MIN_SIDE} px a side cannot be scored")
    return int(min(_MAX_SIDE**2, areas[smallest]))


def reference_at(path: Path, area: int, enlarge: bool) -> Picture:
    """A tile cropped by hand is never quite square, so one that nearly is becomes so."""
    tile = read_photo(path)
    short, long = sorted(tile.shape[:2])
    if short < _MIN_SIDE:
        raise InputError(f"{path}: pictures under {_MIN_SIDE} px a side cannot be scored")
    if short < long < quads.SQUARE_TOLERANCE * short:
        tile = at_common_size(tile, (short, short), str(path))
    return at_common_size(tile, round(area**0.5), str(path)) if enlarge or short * long > area else tile


def one_per_design(rows: list[Row], side: int) -> dict[str, Picture]:
    """By id. Copies of a design count once, whether or not the sheet names them."""
    pictures = {row.id: _cut(row, side) for row in rows}
    names, first_of, linked = sorted(pictures), {row.design: row.id for row in rows}, DisjointSet(pictures)
    for row in rows:
        linked.merge(row.id, first_of[row.design])
    for first, second, _ in copies_between(names, names, pictures.__getitem__):
        linked.merge(first, second)
    return {name: pictures[name] for name in sorted(map(min, linked.subsets()))}


def _cut(row: Row, side: int) -> Picture:
    """A cropped tile is resampled just as a sample is, lest that alone tell them apart."""
    if not isinstance(row.corners, list):
        return at_common_size(read_photo(row.image), side, str(row.image))
    photo, quad = Photo(row.image), np.array(row.corners)
    return photo.cut(quad, photo.tile_size(quad, side))


def _images_in(source: Path) -> list[Path]:
    if not (found := photos_in(source) if source.is_dir() else [source]):
        raise InputError(f"{source} holds no {KINDS} picture")
    return found
