"""What steps have in common: the machine and models that they are given, and what they give back."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from azulejo.files.manifest import read_manifest
from azulejo.strict import Strict


class Machine(Strict):
    """How a step may work. Only `half_precision` bears on a result, and the settings that it bears on repeat it."""

    device: Literal["auto", "cpu", "gpu"] = "auto"
    # 0 leaves the number to torch.
    threads: int = 0
    batch_size: int | None = None
    half_precision: bool = True
    checkpoint_seconds: float = 60


@dataclass
class Effort:
    """The part of a step's work that was not found done already. It feeds the estimates of later runs."""

    units: float = 0
    seconds: float = 0
    device: str = "cpu"

    @contextmanager
    def timing(self, units: float) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.units, self.seconds = self.units + units, self.seconds + time.monotonic() - started


@dataclass
class Done:
    files: list[Path]
    # For the steps that follow.
    data: dict[str, Any] = field(default_factory=dict)
    # None for a step that always does all of its work.
    effort: Effort | None = None
    # What holds its files in the store.
    stored: list[Path] = field(default_factory=list)
    # For the record of the run only.
    notes: dict[str, Any] = field(default_factory=dict)


class Models:
    """A job's models by role. Each is given as its own file or folder, or as the manifest of its download."""

    def __init__(self, planned: Mapping[str, str], given: Mapping[str, Path]) -> None:
        downloads = {role: read_manifest(path) for role, path in given.items() if path.suffix == ".json"}
        self.paths = dict(given) | {role: Path(manifest.run["folder"]) for role, manifest in downloads.items()}
        # The hash of local weights, or a repository and the commit that was downloaded.
        self.identities = dict(planned) | {
            role: "{repository}@{commit}".format(**manifest.data) for role, manifest in downloads.items()
        }

    def backbone_paths(self) -> tuple[Path, Path | None, Path | None]:
        """The model, the layout of a checkpoint file and another VAE, as `load_backbone` takes them."""
        return self.paths["backbone"], self.paths.get("layout"), self.paths.get("vae")
