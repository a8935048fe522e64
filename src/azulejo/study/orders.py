"""The plan that a run started with, as plain files. A Slurm job reads its order here, not the live sheet."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json


@dataclass(frozen=True)
class Site:
    """What the rules need to know before any job is known."""

    directory: str
    results: str
    threads: int
    on_cpu: dict[str, Any]
    on_gpu: dict[str, Any]

    def save(self, run: Path) -> None:
        write_json(run / "site.json", asdict(self))

    @classmethod
    def load(cls, run: Path) -> "Site":
        return cls(**read_json(run / "site.json"))


@dataclass(frozen=True)
class Order:
    """One job, in the terms of its rule. Paths are from the working directory."""

    due: str
    # By role: the manifests of the jobs that it needs, and the files that those make.
    manifests: dict[str, list[str]]
    files: dict[str, list[str]]
    # By role: the user's files; each model's own file or the manifest of its download; and the adapter.
    sources: dict[str, list[str]]
    models: dict[str, str]
    adapter: list[str]
    # Those of these that no job makes. Their content is among the settings, so their times count for nothing.
    given: list[str]
    settings: dict[str, Any]
    # What `azulejo.study.running` needs besides.
    ticket: dict[str, Any]
    mem_mb: int
    minutes: int

    def save(self, run: Path, name: str) -> None:
        write_json(_path(run, name), asdict(self), sort_keys=False)

    @classmethod
    def load(cls, run: Path, name: str) -> "Order | None":
        return cls(**read_json(_path(run, name))) if _path(run, name).exists() else None


def _path(run: Path, name: str) -> Path:
    return run / "orders" / f"{digest.of_data(name)}.json"
