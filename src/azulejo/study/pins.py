"""LoRAs and networks that the config pins to a file. A documented path stays on the version that it first had."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from azulejo.collection.row import HELD_OUT, Row
from azulejo.diffusion.lora.header import clip_skip, peft_config_of, training_record
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.manifest import Manifest
from azulejo.files.paths import as_typed
from azulejo.files.store import FOLDER, Store, mark_as_pinned
from azulejo.files.weights import LORA, NETWORK, WeightsKind, kind_of
from azulejo.steps import training
from azulejo.steps.tile import cut_of
from azulejo.study.job import Adapter
from azulejo.study.sources import Sources
from azulejo.versions.code import code_digest

_FITTING = "azulejo.diffusion.lora.fitting"


class Pins:
    def __init__(
        self, results: Path, sources: Sources, manifests: dict[str, Manifest], recorded: dict[str, str]
    ) -> None:
        self.results, self.sources, self.manifests, self.store = results, sources, manifests, Store(results)
        # From a pinned path to its version in the store, both within the results.
        self.versions = dict(recorded)
        # The manifests of trainings whose weights are pinned, which stay though no job is planned for them.
        self.held: set[str] = set()
        # Those of each one's training tiles, for the leak check.
        self.fingerprints: dict[str, dict[str, str]] = {}
        self.remarks: list[str] = []

    def adapter(self, kind: WeightsKind, name: str, text: str, trigger: str, rows: list[Row]) -> Adapter:
        file = self._version_of(kind, name, text)
        record, content = training_record(file), self.sources.inventory.hash(file)
        self._check_kind(kind, name, file, record or {})
        if record is None:
            return Adapter(kind, name, 0, content, trigger, file, reading=self._reading(file))
        if entry := self.store.sealed(f"{training.KIND}/{record.get('stamp')}"):
            record |= entry.seal.data
        self.fingerprints[f"{kind.noun} {text}"] = record.get("fingerprints", {})
        if seen := next((row for row in rows if row.role in HELD_OUT and self._was_trained_on(row, record)), None):
            raise InputError(
                f"{seen.where}: '{seen.id}' is held out, but the pinned {kind.noun} {text} was trained on it or its"
                " design; change its role or unpin"
            )
        # The pretrained network has seen no tile.
        shown, tiles = kind.file(name), record.get("tiles", [])
        # Pinning the very weights that these results were made with changes no job.
        for path, manifest in self.manifests.items():
            if shown in manifest.files and manifest.files[shown][0] == content == self._hash(shown):
                self.held.add(path)
                return Adapter(kind, name, 0, manifest.key, trigger, self.results / shown, tile_ids=tiles)
        return Adapter(kind, name, 0, content, trigger, file, tile_ids=tiles)

    def _was_trained_on(self, row: Row, record: dict[str, Any]) -> bool:
        """As far as the sheet tells. An id may have gone to another picture, so it counts only if nothing else can."""
        if cut_of(self.sources.inventory.hash(row.image), row.corners) in record.get("cuts", ()):
            return True
        if "cuts" in record:
            return row.design != row.id and row.design in record["designs"]
        return row.design in record.get("designs", ()) or row.id in record.get("tiles", ())

    def _check_kind(self, kind: WeightsKind, name: str, file: Path, record: dict[str, Any]) -> None:
        if kind is not kind_of(record):
            found = "no symmetric UNet of azulejo" if kind is NETWORK else "a symmetric UNet; pin it under networks"
            raise InputError(f"config: {kind.section}.{name}.file: {file} is {found}")
        if kind is LORA and record.get("backbone") != self.sources.backbone_for_training()["backbone"].identity:
            self._check_fit(name, file)

    def _version_of(self, kind: WeightsKind, name: str, text: str) -> Path:
        """The file that the pin means."""
        given, results, key = as_typed(text).resolve(), self.results.resolve(), f"{kind.section}.{name}.file"
        inside = given.relative_to(results).as_posix() if given.is_relative_to(results) else ""
        if inside not in self.versions:
            file = self.sources.locate(key, text)
            if not inside.startswith((f"{kind.top_folder}/", f"{FOLDER}/")) or not (stamp := _stamp_of(file)):
                return file
            # A checkpoint is shown under the name of its step.
            self.versions[inside] = _stored(stamp, file.name if file.name in kind.files else kind.files[0])
        version = self.results / self.versions[inside]
        entry = self.store.sealed(f"{training.KIND}/{version.parent.name}")
        if entry is None or entry.seal.files[version.name] != self._hash(self.versions[inside]):
            raise InputError(
                f"config: {key}: the pinned version {version} is damaged or gone; restore it, or unpin to train again"
            )
        mark_as_pinned(version)
        if given.is_file() and (newer := _stamp_of(given)) not in ("", version.parent.name):
            self.remarks.append(
                f"The {kind.noun} '{name}' stays on the version that was pinned, {version}. To pin the one that is at"
                f" {text} now, name {self.results / _stored(newer, version.name)}."
            )
        return version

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


def _stamp_of(file: Path) -> str:
    """The name of the entry in which these weights were stored; empty for a file from elsewhere."""
    return str((training_record(file) or {}).get("stamp", ""))


def _stored(stamp: str, file_name: str) -> str:
    return f"{FOLDER}/{training.KIND}/{stamp}/{file_name}"
