"""Which photo an export means by the path that its tool recorded."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from azulejo.collection.words import plain
from azulejo.files.folders import photos_in

_PHOTO_FOLDERS = ("images", "img", "photos", "data")
# Label Studio puts eight hex digits before the name of an upload.
_UPLOAD = re.compile(r"^[0-9a-f]{8}-")


def find_photos(addresses: Iterable[str], folder: Path, subset: str = "") -> dict[str, Path | str]:
    """For each address its photo, or why there is none. `folder` is the export's, and `subset` the split it is of.

    The longest matching end of a path wins, and no two addresses share a photo.
    """
    given = {address: folder / address.replace("\\", "/") for address in addresses}
    found: dict[str, Path | str] = {address: path for address, path in given.items() if _is_file(path)}
    if len(found) == len(given):
        return found
    places, by_name = _places(folder), defaultdict(list)
    for photo in dict.fromkeys(photo for place in places for photo in photos_in(place)):
        by_name[_loose(photo.name)].append(photo)
    taken, claims = {Path(path).resolve() for path in found.values()}, defaultdict(list)
    for address in given.keys() - found.keys():
        parts = [subset, *filter(None, re.split(r"[/\\]", address))]
        for photo in by_name[_loose(parts[-1])] or by_name[_loose(_UPLOAD.sub("", parts[-1]))]:
            claims[_fit(parts, photo)].append((address, photo))
    for fit in sorted(claims, reverse=True):
        tied = [
            (address, photo) for address, photo in claims[fit] if address not in found and photo.resolve() not in taken
        ]
        found |= _settled(tied)
        taken |= {photo.resolve() for _, photo in tied}
    where = " or ".join(map(str, places))
    return {
        address: found.get(address, f"no photo of its own like {address} is in {where}; put it there")
        for address in given
    }


def _settled(tied: list[tuple[str, Path]]) -> dict[str, Path | str]:
    photos, rivals = defaultdict(list), defaultdict(list)
    for address, photo in tied:
        photos[address].append(photo)
        rivals[photo].append(address)
    return {
        address: f"{address} could be {own[0]} or {own[1]}; move one away, or correct the path in the export"
        if len(own) > 1
        else f"{' and '.join(sorted(rivals[own[0]])[:2])} both come to {own[0]}; put each photo under its own path"
        if len(rivals[own[0]]) > 1
        else own[0]
        for address, own in photos.items()
    }


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _places(folder: Path) -> list[Path]:
    beside = (
        folder / ".." / path.name for path in sorted(folder.resolve().parent.iterdir()) if path != folder.resolve()
    )
    return [folder, *(path for path in beside if path.name.lower() in _PHOTO_FOLDERS and path.is_dir())]


def _fit(parts: Sequence[str], photo: Path) -> tuple[int, bool]:
    """How many folders match above the name, and whether the name does letter for letter."""
    above = list(zip(parts[-2::-1], photo.resolve().parts[-2::-1], strict=False))
    depth = next((at for at, (one, other) in enumerate(above) if _loose(one) != _loose(other)), len(above))
    names = (parts[-1], _UPLOAD.sub("", parts[-1]))
    return depth, unicodedata.normalize("NFC", photo.name) in [unicodedata.normalize("NFC", name) for name in names]


def _loose(name: str) -> str:
    """Without what uploads, URLs and file systems change."""
    return re.sub(r"[^\w.]", "", plain(unquote(unquote(name))))
