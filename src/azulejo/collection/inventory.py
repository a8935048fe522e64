"""What is known of the user's files, cached until a file changes."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files import digest, masks, photos
from azulejo.files.atomic import read_json, write_json

# A file changed this recently could change again without its timestamps moving.
_SETTLED_NS = 2 * 10**9


class Inventory:
    """Hashes and photo sizes. The change time is part of the stamp, as no copy can set it back."""

    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache
        self.entries: dict[str, dict[str, Any]] = {}
        self.checked: dict[Path, dict[str, Any]] = {}
        self.changed = False
        if cache:
            with contextlib.suppress(OSError, ValueError):
                self.entries = read_json(cache)

    def hash(self, path: Path) -> str:
        """Of a file, or of all the visible files in a folder."""
        if path.is_dir():
            files = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
            return digest.of_data({name: self.hash(file) for name, file in files.items() if "/." not in f"/{name}"})
        return str(self._entry(path)["hash"])

    def photo(self, path: Path) -> dict[str, Any]:
        """Its `hash` and its `photo_facts`. Raises `InputError` if it cannot be read in full."""
        entry = self._entry(path)
        if "remarks" not in entry:
            entry |= photos.photo_facts(path)
            self.changed = True
        return entry

    def mask(self, path: Path) -> str:
        """What a mask is, for a key. Raises `InputError` if it is no mask."""
        entry = self.photo(path)
        if "plain_mask" not in entry:
            entry["plain_mask"], self.changed = masks.is_white_on_black(path), True
        # A mask of coloured or transparent marks is read in another way, which is part of what it is.
        return str(entry["hash"]) + "-marks" * (not entry["plain_mask"])

    def check_once(self, path: Path, against: str, check: Callable[[], None]) -> None:
        """Run a costly check, unless this content has passed it against the same thing before."""
        passed = self._entry(path).setdefault("passed", [])
        if against not in passed:
            check()
            passed.append(against)
            self.changed = True

    def preload(self, paths: Iterable[Path]) -> None:
        """Read the photos that are new to the cache, several at a time."""

        def attempt(path: Path) -> None:
            with contextlib.suppress(InputError):
                self.photo(path)

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(attempt, {path for path in paths if os.path.abspath(path) not in self.entries}))

    def save(self) -> None:
        if self.cache and self.changed:
            write_json(self.cache, {name: entry for name, entry in self.entries.items() if entry["settled"]})

    def _entry(self, path: Path) -> dict[str, Any]:
        if path not in self.checked:
            try:
                status = path.stat()
                stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
                name = os.path.abspath(path)
                if self.entries.get(name, {}).get("stamp") != stamp:
                    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
                    self.entries[name] = {"stamp": stamp, "settled": settled, "hash": digest.of_file(path)}
                    self.changed = True
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}; correct the path or restore the file") from None
            self.checked[path] = self.entries[name]
        return self.checked[path]
