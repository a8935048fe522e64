"""The record that a job writes last: what it made, and from what."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json

FORMAT_VERSION = 1


@dataclass
class Manifest:
    # Hash and size of each file, by its path within the results folder.
    files: dict[str, tuple[str, int]]
    data: dict[str, Any]
    # The `digest` of each manifest that the job read, by job name.
    needs: dict[str, str] = field(default_factory=dict)
    # Code, packages, device and time: recorded, but no part of the result.
    run: dict[str, Any] = field(default_factory=dict)
    digest: str = ""

    def save(self, path: Path) -> None:
        self.digest = digest.of_data([self.files, self.data])
        write_json(path, {"format": FORMAT_VERSION, **asdict(self)})

    def intact(self, results: Path) -> bool:
        try:
            return all((results / name).stat().st_size == size for name, (_, size) in self.files.items())
        except OSError:
            return False


def read_manifest(path: Path) -> Manifest:
    stored = read_json(path)
    if stored.pop("format") > FORMAT_VERSION:
        raise InputError(f"{path} is from a later azulejo; upgrade, or choose another results folder")
    return Manifest(**stored)


def withdraw(results: Path, folder: str) -> None:
    """Delete a folder's manifests with the files that they list, as they no longer hold."""
    for path in (results / folder).glob("*.json"):
        listed = read_manifest(path).files
        path.unlink()
        for name in listed:
            (results / name).unlink(missing_ok=True)
