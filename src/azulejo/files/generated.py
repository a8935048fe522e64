"""Telling a generator's samples from what it saves beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

import cv2
import numpy as np

from azulejo.files.photos import photo_size, read_photo

# Each pattern is for a whole name, as a file's name often holds the words of its prompt.
_SIDE_FOLDERS = re.compile(r"(.+[-_])?(grids?|walls|thumb(nail)?s|masks|init[-_]images|detected[-_]maps)", re.I)
_SIDE_FILES = {
    "a contact sheet": re.compile(r"((xyz?[-_])?grid|contact[-_ ]?sheet|montage)([-_ ]\d.*|\d*)|.+[-_.]grid", re.I),
    "a mask or a hint": re.compile(r"(.+[-_.])?(mask(-composite)?|map|canny|depth|lineart)", re.I),
}
# What a program or a file manager adds to the name of another version of one sample.
_VERSION = re.compile(r"( \(\d+\)|[-_. ]+(copy|thumb(nail)?|preview|small|upscaled?|\dx|x\d|before-[a-z-]+))+$", re.I)
_LOSSY = (".jpg", ".jpeg", ".webp", ".avif", ".heic")
# In levels of a thumbnail. Saving again or resizing stays well under it.
_SAME_PICTURE = 12
# How far a contact sheet's side may be from a whole number of samples, as a share of one.
_MARGINS = 0.15
_NAMED = 10


def sort_out(
    pictures: Iterable[Path], folder: Path, set_of: Callable[[Path], Hashable]
) -> tuple[list[Path], dict[Path, str]]:
    """Of the pictures below `folder`: the samples, each once, and what each of the others is.

    Pictures are compared only within their set, which is a method or a reference.
    """
    pictures = list(pictures)
    others = {path: kind for path in pictures if (kind := _kind_by_name(path.relative_to(folder)))}
    # A prompt may end in such a word, and then all of its samples do.
    if len(others) == len(pictures):
        others = {}
    sets = defaultdict(list)
    for path in (path for path in pictures if path not in others):
        sets[set_of(path)].append(path)
    for members in sets.values():
        others |= _unlike_samples({path: photo_size(path) for path in members})
    return [path for path in pictures if path not in others], others


def _unlike_samples(sizes: dict[Path, tuple[int, int]]) -> dict[Path, str]:
    counts, found = Counter(sizes.values()), {}
    versions: dict[str, list[Path]] = defaultdict(list)
    usual = max(counts, key=lambda size: (counts[size], -size[0]))
    # Of several versions, the one that counts has the usual size and has lost nothing.
    for path in sorted(sizes, key=lambda path: (sizes[path] != usual, path.suffix.lower() in _LOSSY, len(path.name))):
        earlier = versions[_VERSION.sub("", path.stem)]
        if first := next((other for other in earlier if _is_version_of(path, other)), None):
            found[path] = f"another version of {first.name}"
        elif 2 * counts[sizes[path]] <= counts[usual] and (cells := _cells(sizes[path], usual)):
            found[path] = f"a contact sheet of {cells}, by its size"
        else:
            earlier.append(path)
    return found


def left_out(others: dict[Path, str]) -> list[str]:
    """A sentence for each of the first few pictures that are no samples."""
    lines = [f"{path} is left out, as it is {kind}." for path, kind in sorted(others.items())]
    if len(lines) > _NAMED:
        lines[_NAMED:] = [f"So are {len(lines) - _NAMED} more."]
    return lines


def _kind_by_name(name: Path) -> str:
    if side_folder := next(filter(_SIDE_FOLDERS.fullmatch, name.parent.parts), None):
        return f"in the folder {side_folder}"
    return next((kind for kind, pattern in _SIDE_FILES.items() if pattern.fullmatch(name.stem)), "")


def _is_version_of(path: Path, other: Path) -> bool:
    """Two runs that number their samples alike, each in its own folder, have no versions of one sample."""
    if path.name == other.name:
        return False
    first, second = (cv2.resize(read_photo(file), (32, 32), interpolation=cv2.INTER_AREA) for file in (path, other))
    return bool(np.abs(first.astype(int) - second).mean() < _SAME_PICTURE)


def _cells(size: tuple[int, int], sample: tuple[int, int]) -> str:
    """How many samples across and down a picture of this size holds; empty unless that is a whole number above one."""
    ratios = np.divide(size, sample)
    across, down = whole = ratios.round().astype(int)
    return f"{across} x {down}" if across * down > 1 and np.abs(ratios - whole).max() <= _MARGINS else ""
