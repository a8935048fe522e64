"""What a step is given, and what it gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.manifest import Manifest
from azulejo.files.png import Picture, read_png

# The files that a step made, and the data for its manifest.
Done = tuple[list[Path], dict[str, Any]]


@dataclass
class Work:
    results: Path
    settings: dict[str, Any]
    context: dict[str, Any]
    code: str
    needs: dict[str, dict[str, Manifest]]
    threads: int = 1
    # For the manifest's record of the run.
    notes: dict[str, Any] = field(default_factory=dict)

    def data(self, role: str) -> list[dict[str, Any]]:
        return [manifest.data for manifest in self.needs.get(role, {}).values()]

    @cached_property
    def tiles(self) -> dict[str, dict[str, Any]]:
        """What alignment found, by id."""
        return {name: tile for data in self.data("tiles") for name, tile in data["tiles"].items()}

    @cached_property
    def hashes(self) -> dict[str, str]:
        manifests = [manifest for named in self.needs.values() for manifest in named.values()]
        return {name: content for manifest in manifests for name, (content, _) in manifest.files.items()}

    def verified(self, name: str) -> Path:
        """A file of an earlier job, if it is still what that job wrote."""
        path = self.results / name
        if digest.of_file(path) != self.hashes[name]:
            raise InputError(f"{path} was changed after it was made; delete it and run again")
        return path

    def picture(self, name: str) -> Picture:
        return read_png(self.verified(name))

    def model(self, role: str) -> Path:
        if role in self.context["models"]:
            return Path(self.context["models"][role])
        (download,) = self.needs[f"model {role}"].values()
        return Path(download.run["folder"])

    def backbone_paths(self) -> tuple[Path, Path | None, Path | None]:
        """The model, the layout of a checkpoint file and another VAE, as `load_backbone` takes them."""
        layout, vae = (self.model(role) if role in self.settings["models"] else None for role in ("layout", "vae"))
        return self.model("backbone"), layout, vae

    def model_identity(self, role: str) -> str:
        """The hash of local weights, or a repository and the commit that was downloaded."""
        downloads = [f"{data['repository']}@{data['commit']}" for data in self.data(f"model {role}")]
        return str(downloads[0] if downloads else self.settings["models"][role])

    def adapter(self) -> Path | None:
        trained = [self.verified(data["adapter"]) for data in self.data("adapter")]
        pinned = self.context.get("adapter")
        return trained[0] if trained else Path(pinned) if pinned else None
