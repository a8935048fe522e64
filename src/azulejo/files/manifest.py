"""The record that a job writes last: what it made, and from what."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json
from azulejo.files.store import Seal

FORMAT_VERSION = 3
FOLDER = "jobs"
# What becomes of a job's files once they are outdated. Numbers that someone may have quoted `move to history`, with
# all that they rest on. Files that the store has too `are removed`. Those that no study reads `stay`.
WhenOutdated = Literal["move to history", "are removed", "stay"]


@dataclass
class Manifest:
    """All paths are within the results folder."""

    label: str
    key: str
    # The hash and size of each file that the job made.
    files: dict[str, tuple[str, int]]
    # What it tells the jobs that follow.
    data: dict[str, Any]
    # What it read: the hash of each file, and the `digest` of each manifest.
    inputs: dict[str, str] = field(default_factory=dict)
    # Code, packages, device and time: recorded, but no part of the result.
    run: dict[str, Any] = field(default_factory=dict)
    # Those of the files that its rule declares as outputs.
    outputs: list[str] = field(default_factory=list)
    # The entries of the store that it found or made, by key.
    stored: dict[str, Seal] = field(default_factory=dict)
    # The names of the pieces of work that its job took on together.
    parts: list[str] = field(default_factory=list)
    when_outdated: WhenOutdated = "move to history"
    # Of its files and data alone, so that it stays the same when the job runs again with the same result.
    digest: str = ""

    @property
    def is_summary(self) -> bool:
        return self.when_outdated == "move to history"

    def save(self, path: Path) -> None:
        self.digest = digest.of_data([self.files, self.data])
        write_json(path, {"format": FORMAT_VERSION, **asdict(self)})


def read_manifest(path: Path) -> Manifest:
    content = read_json(path)
    del content["format"]
    return Manifest(**content | {"stored": {key: Seal(**seal) for key, seal in content["stored"].items()}})


def manifests_in(results: Path) -> dict[str, Manifest]:
    """By path. A damaged one is left out, so that its job is done again."""
    manifests = {}
    for path in sorted(results.glob(f"{FOLDER}/**/[!.]*.json")):
        try:
            manifests[path.relative_to(results).as_posix()] = read_manifest(path)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            continue
    return manifests


def makers_of_files(manifests: dict[str, Manifest]) -> dict[str, str]:
    """For each manifest and each file that one lists, the path of that manifest."""
    return {file: path for path, manifest in manifests.items() for file in (path, *manifest.files)}


def listing(files: Iterable[Path], results: Path) -> dict[str, tuple[str, int]]:
    """The files as a manifest lists them."""
    return {file.relative_to(results).as_posix(): (digest.of_file(file), file.stat().st_size) for file in files}


def input_digest(results: Path, name: str) -> str:
    """An input as a manifest records it."""
    is_manifest = name.startswith(f"{FOLDER}/")
    return str(read_json(results / name)["digest"]) if is_manifest else digest.of_file(results / name)
