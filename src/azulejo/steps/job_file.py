"""The job file: all that one job needs, frozen when the run is planned. A job reads this, and never the live sheet."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azulejo.files.atomic import read_json


@dataclass
class JobFile:
    """Paths are from the working directory."""

    label: str
    key: str
    manifest: str
    settings: dict[str, Any]
    # The names of the pieces of work that it takes on together.
    parts: list[str]
    # The step's result version, and digests of all of its code and of its script.
    code: str
    source: str
    script: str
    # By role: the manifests of the jobs that it needs, and the outputs of those jobs.
    manifests: dict[str, list[str]]
    outputs: dict[str, list[str]]
    # The user's files, by role. They are no inputs of its rule, so their names and dates count for nothing.
    sources: dict[str, Any]
    # By role: the file or folder of each model on disk, and the manifest of each one's download.
    local_models: dict[str, str]
    downloads: dict[str, str]
    # The LoRA or network that it draws with, and whether that is a training's output in these results.
    weights: str | None
    weights_are_input: bool
    results: str
    machine: dict[str, Any]
    memory_mb: int
    minutes: int
    # Where it records its pace, where the package lies, and the variable that names the run's folder.
    timing_file: str
    package: str
    run_variable: str
    # Why it has to run; empty if it is current.
    stale: str = ""

    @classmethod
    def load(cls, path: Path) -> "JobFile":
        return cls(**read_json(path))
