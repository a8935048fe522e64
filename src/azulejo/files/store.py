"""The store: every costly result, under a key that is a digest of all that decides it.

A key reads `KIND/DIGEST`, and names a folder. The documented paths hold copies, so no edit of one reaches it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from azulejo.files import digest, paths
from azulejo.files.atomic import copy, read_json, write_json

FOLDER = "store"
# The state of an unfinished training, in the folder of its entry.
CHECKPOINT = "checkpoint.pt"
# This file in an entry, or in a state of the history, tells `azulejo clean` that a config names something in there.
PIN_MARK = ".pinned"
_SEAL, _EARLIER_JOBS = "seal.json", ".jobs.json"


@dataclass
class Seal:
    """Written last into an entry, which counts from then on."""

    # The hash of each file, by name.
    files: dict[str, str]
    data: dict[str, Any] = field(default_factory=dict)
    # The device, date, time and packages of each job that worked on it. There are several if it was resumed.
    made_by: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    folder: Path
    seal: Seal

    def show(self, name: str, path: Path) -> Path:
        """Put a copy of one of its files at a documented path, unless that has the same content already."""
        if not _has_hash(path, self.seal.files[name]):
            copy(self.folder / name, path)
        return path

    def show_all(self, folder: Path) -> list[Path]:
        return [self.show(name, folder / name) for name in self.seal.files]

    def save_seal(self) -> None:
        write_json(self.folder / _SEAL, asdict(self.seal))


class Store:
    def __init__(self, results: Path, describe_job: Callable[[], dict[str, Any]] = dict) -> None:
        self.folder, self.describe_job = results / FOLDER, describe_job
        # The seals of the entries that this job found or made, by key.
        self.used: dict[str, Seal] = {}
        self.has_saved_work = False
        self._earlier_jobs: list[dict[str, Any]] = []

    def cached(self, key: str, make: Callable[[Path], dict[str, Any] | None]) -> Entry:
        """The entry with this key. If there is none, `make` writes its files into a folder, and returns its data."""
        if entry := self.find(key):
            return entry
        folder = self.folder / key
        if (folder / _EARLIER_JOBS).exists():
            self._earlier_jobs = read_json(folder / _EARLIER_JOBS)
        data = make(folder) or {}
        files = [file for file in sorted(folder.glob("[!.]*")) if file.name not in (_SEAL, CHECKPOINT)]
        entry = Entry(folder, Seal({file.name: digest.of_file(file) for file in files}, data, self._jobs_so_far()))
        entry.save_seal()
        for name in (CHECKPOINT, _EARLIER_JOBS):
            (folder / name).unlink(missing_ok=True)
        self.used[key], self.has_saved_work = entry.seal, True
        return entry

    def find(self, key: str) -> Entry | None:
        """The entry, if it still holds the files that it was sealed with."""
        entry = self.sealed(key)
        if entry is None or not all(_has_hash(entry.folder / name, sha) for name, sha in entry.seal.files.items()):
            return None
        self.used[key] = entry.seal
        return entry

    def sealed(self, key: str) -> Entry | None:
        """The entry as its seal describes it. This is quick, as its files are not read."""
        try:
            return Entry(self.folder / key, Seal(**read_json(self.folder / key / _SEAL)))
        except (OSError, ValueError, TypeError):
            return None

    def entries(self, kind: str = "*") -> Iterator[tuple[str, Entry]]:
        """The sealed entries of one kind, or of all, with their keys."""
        for seal in sorted(self.folder.glob(f"{kind}/*/{_SEAL}")):
            key = seal.parent.relative_to(self.folder).as_posix()
            if entry := self.sealed(key):
                yield key, entry

    def note_checkpoint(self, key: str) -> None:
        """Record this job beside an unfinished entry, for the seal that a later job may write."""
        write_json(self.folder / key / _EARLIER_JOBS, self._jobs_so_far())
        self.has_saved_work = True

    def restock(self, key: str, seal: Seal, copies: dict[str, Path]) -> None:
        """Rebuild a missing entry from `copies`, which are files by their hash, if they are all there and intact."""
        folder = self.folder / key
        if not (folder / _SEAL).exists() and all(_has_hash(copies.get(sha), sha) for sha in seal.files.values()):
            for name, sha in seal.files.items():
                copy(copies[sha], folder / name)
            Entry(folder, seal).save_seal()

    def _jobs_so_far(self) -> list[dict[str, Any]]:
        return [*self._earlier_jobs, self.describe_job()]


def mark_as_pinned(path: Path) -> None:
    """If the path lies in the store or the history of any results folder, keep it from being cleaned away."""
    parts = path.resolve().parts
    for at, part in enumerate(parts):
        depth = {FOLDER: 3, paths.HISTORY: 2}.get(part)
        if depth and Path(*parts[:at], paths.CLAIM).exists():
            # Someone else's results may be read-only.
            with suppress(OSError):
                Path(*parts[: at + depth], PIN_MARK).touch()


def _has_hash(file: Path | None, sha: str) -> bool:
    return file is not None and file.is_file() and digest.of_file(file) == sha
