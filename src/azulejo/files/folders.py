"""The files in a user's folder, without what programs leave there for themselves."""

import os
import re
from pathlib import Path

from azulejo.files.photos import SUFFIXES

# Hidden and lock files, and the indexes, thumbnails and bins of operating systems and network drives.
_CLUTTER = re.compile(
    r"(\.|~\$|@eaDir|@__thumb).*|[@#$](recycle(\.bin)?|(recently-)?snapshot)|__MACOSX|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


def is_clutter(path: Path) -> bool:
    return bool(_CLUTTER.fullmatch(path.name))


def visible_files(folder: Path) -> list[Path]:
    """Links are followed, and a folder that several lead to is read once. A broken link is listed."""
    found, seen = [], set()
    for top, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(top)) in seen:
            folders.clear()
            continue
        seen.add(real)
        inside = (Path(top, name) for name in folders)
        folders[:] = [
            path.name for path in sorted(inside, key=lambda path: (path.is_symlink(), path)) if not is_clutter(path)
        ]
        found += [path for name in names if not is_clutter(path := Path(top, name))]
    return sorted(found)


def photos_in(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in SUFFIXES]
