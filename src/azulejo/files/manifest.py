"""The record that a job writes last: what it made, and from what."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json

FORMAT_VERSION = 2


@dataclass
class Manifest:
    # Hash and size of each file, by its path within the results folder.
    files: dict[str, tuple[str, int]]
    data: dict[str, Any]
    # The `digest` of each manifest that the job read, by job label.
    needs: dict[str, str] = field(default_factory=dict)
    # Code, packages, device and time: recorded, but no part of the result.
    run: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    # Those of the files that its rule declares as outputs.
    outputs: list[str] = field(default_factory=list)
    # What holds its files in the store.
    stored: list[str] = field(default_factory=list)
    # The names of the pieces of work that its job took on together.
    parts: list[str] = field(default_factory=list)
    digest: str = ""

    @property
    def origin(self) -> str:
        """A digest of its job's key and of all that the job read."""
        return digest.of_data([self.key, self.needs])

    def save(self, path: Path) -> None:
        self.digest = digest.of_data([self.files, self.data])
        write_json(path, {"format": FORMAT_VERSION, **asdict(self)})


def read_manifest(path: Path) -> Manifest:
    stored = read_json(path)
    version = stored.pop("format")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} is from a later azulejo; upgrade, or choose another results folder")
    # Format 1 has the key in the file's name.
    return Manifest(**stored) if version > 1 else Manifest(**stored, key=path.stem.rpartition(".")[2])


def find_manifest(path: Path) -> Manifest | None:
    """None if it is missing or damaged, so that its job is done again."""
    try:
        return read_manifest(path)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def listing(files: Iterable[Path], folder: Path) -> dict[str, tuple[str, int]]:
    """The files as a manifest in `folder` lists them."""
    return {file.relative_to(folder).as_posix(): (digest.of_file(file), file.stat().st_size) for file in files}
