"""LoRAs and networks that the config pins to a file. A documented path stays on the version that it first had."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from azulejo.collection.row import HELD_OUT, Row
from azulejo.diffusion.lora.header import clip_skip, peft_config_of, training_record
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.manifest import find_manifest
from azulejo.files.store import Bundle, Store
from azulejo.files.weights import LORA, NETWORK, WeightsKind
from azulejo.study.code import code_digest
from azulejo.study.job import Adapter
from azulejo.study.sources import Sources

_FITTING = "azulejo.diffusion.lora.fitting"


class Pins:
    def __init__(self, results: Path, sources: Sources, recorded: dict[str, str]) -> None:
        self.results, self.sources = results, sources
        # From a pinned path to its version in the store, both within the results.
        self.versions = dict(recorded)
        # The manifests of trainings whose adapter is pinned, which stay though no job is planned for them.
        self.held: list[Path] = []
        self.remarks: list[str] = []

    def adapter(self, kind: WeightsKind, name: str, text: str, trigger: str, rows: list[Row]) -> Adapter:
        file = self._version_of(kind, name, text)
        record, content = training_record(file), self.sources.inventory.hash(file)
        self._check_kind(kind, name, file, record or {})
        if record is None:
            return Adapter(kind, name, 0, content, trigger, file, reading=self._reading(file))
        # The pretrained network has seen no tile.
        tiles, designs = record.get("tiles", []), record.get("designs", [])
        for row in rows:
            if row.role in HELD_OUT and (row.design in designs or row.id in tiles):
                raise InputError(
                    f"{row.where}: '{row.id}' is held out, but the pinned {kind.noun} {text} was trained on it or its"
                    " design; change its role or unpin"
                )
        # Pinning the very weights that these results were made with changes no job.
        shown = kind.file(name)
        for path in sorted(self.results.glob(f"jobs/{kind.rule}/*.json")):
            manifest = find_manifest(path)
            if manifest and shown in manifest.files and manifest.files[shown][0] == content == self._hash(shown):
                self.held.append(path)
                return Adapter(kind, name, 0, manifest.key, trigger, self.results / shown, tile_ids=tiles)
        return Adapter(kind, name, 0, content, trigger, file, tile_ids=tiles)

    def _check_kind(self, kind: WeightsKind, name: str, file: Path, record: dict[str, Any]) -> None:
        if (kind is NETWORK) != ("vocabulary" in record):
            found = "no symmetric UNet of azulejo" if kind is NETWORK else "a symmetric UNet; pin it under networks"
            raise InputError(f"config: {kind.section}.{name}.file: {file} is {found}")
        if kind is LORA and record.get("backbone") != self.sources.backbone_for_training()["backbone"].identity:
            self._check_fit(name, file)

    def _version_of(self, kind: WeightsKind, name: str, text: str) -> Path:
        """The file that the pin means."""
        given, results = Path(text).expanduser().resolve(), self.results.resolve()
        inside = given.relative_to(results).as_posix() if given.is_relative_to(results) else ""
        if inside not in self.versions:
            file = self.sources.locate(f"{kind.section}.{name}.file", text)
            ours = inside.startswith((f"{kind.top_folder}/", "store/"))
            if (stamp := (training_record(file) or {}).get("stamp") if ours else None) is None:
                return file
            # A checkpoint is shown under the name of its step.
            self.versions[inside] = self._stored(stamp, file.name if file.name in kind.files else kind.files[0])
        version = self.results / self.versions[inside]
        seal, now = Bundle(version.parent).sealed(), self.results / inside
        moved_on = not now.is_file() or (training_record(now) or {}).get("stamp") != version.parent.name
        if seal is None and not moved_on:
            # Results of format 1 enter the store when the first run starts.
            return now
        if seal is None or seal.files[version.name][0] != self._hash(self.versions[inside]):
            raise InputError(
                f"config: {kind.section}.{name}.file: the pinned version {version} is damaged or gone; restore it, or"
                " unpin to train again"
            )
        if moved_on and now.is_file() and (newer := training_record(now)):
            self.remarks.append(
                f"The {kind.noun} '{name}' stays on the version that was pinned, {version}. To pin the one that is at"
                f" {text} now, name {self.results / self._stored(newer['stamp'], version.name)}."
            )
        return version

    def _stored(self, stamp: str, file_name: str) -> str:
        return (Store(Path()).bundle("adapters", stamp).folder / file_name).as_posix()

    def _hash(self, name: str) -> str:
        return self.sources.inventory.hash(self.results / name) if (self.results / name).is_file() else ""

    def _reading(self, file: Path) -> dict[str, Any]:
        config, skip = peft_config_of(file), clip_skip(file)
        return {"config": config and self.sources.inventory.hash(config), "clip_skip": skip if skip > 1 else None}

    def _check_fit(self, name: str, file: Path) -> None:
        """In a process of its own, as it takes torch."""
        layout = self.sources.backbone_configs()

        def check() -> None:
            command = [sys.executable, "-m", _FITTING, str(file), *([str(layout)] if layout else [])]
            if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise InputError(f"config: loras.{name}.file: {done.stderr.strip().splitlines()[-1]}")

        against = [self.sources.backbone()["backbone"].identity, bool(layout), self._reading(file)]
        self.sources.inventory.check_once(file, digest.of_data([against, code_digest(_FITTING)]), check)
