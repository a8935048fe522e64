"""The LoRAs of a study: trained here, or pinned to a file."""

import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from azulejo.collection.row import HELD_OUT, Row
from azulejo.diffusion.lora.header import clip_skip, peft_config_of, training_record
from azulejo.errors import InputError
from azulejo.files import digest, paths
from azulejo.files.manifest import read_manifest
from azulejo.study.code import code_digest
from azulejo.study.config import Config, Lora
from azulejo.study.job import Job
from azulejo.study.sources import Sources, using
from azulejo.study.tiles import Tiles, caption_of

_FITTING = "azulejo.diffusion.lora.fitting"


@dataclass(frozen=True)
class Adapter:
    name: str
    run: int
    # The key of its training, or the hash of its file.
    identity: str
    trigger: str
    job: Job | None = None
    file: Path | None = None
    # What it was trained on: unknown for a file from elsewhere.
    tile_ids: list[str] | None = field(default=None, compare=False)
    # What decides how a file from elsewhere acts, besides its matrices.
    reading: dict[str, Any] = field(default_factory=dict, compare=False)

    def lend_to(self, job: Job) -> None:
        """The job's settings must hold this adapter's `identity`."""
        job.unkeyed["adapter"] = [self.job] if self.job else []
        job.context["adapter"] = self.file and str(self.file)


class Adapters:
    def __init__(self, config: Config, tiles: Tiles, sources: Sources) -> None:
        self.config, self.tiles, self.sources = config, tiles, sources
        self.planned: dict[str, list[Adapter]] = {}

    def runs(self, name: str, lora: Lora | None = None) -> list[Adapter]:
        """One adapter for each training run; `lora` describes one that the config does not list."""
        if name not in self.planned:
            lora = lora or self.config.loras[name]
            runs = range(self.config.training_runs)
            self.planned[name] = (
                [self._pinned(name, lora, lora.file)] if lora.file else [self._trained(name, lora, run) for run in runs]
            )
        return self.planned[name]

    def rows_for(self, lora: Lora) -> list[Row]:
        return [
            row
            for row in self.tiles.trainable
            if row.domain == lora.domain and (lora.motifs is None or row.motif in lora.motifs)
        ]

    def described(self) -> dict[str, Any]:
        return {
            name: {"tiles": first.tile_ids, "pinned": first.file is not None}
            for name, (first, *_) in self.planned.items()
        }

    def _trained(self, name: str, lora: Lora, run: int) -> Adapter:
        rows = self.rows_for(lora)
        if not rows:
            motifs = f" with a motif in {list(lora.motifs)}" if lora.motifs is not None else ""
            raise InputError(
                f"LoRA '{name}' has nothing to train on: no design of domain '{lora.domain}'{motifs} has only the role"
                " 'train'"
            )
        training = self.config.training.model_copy(update={"seed": self.config.training.seed + run})
        examples = {
            row.id: {
                "caption": with_trigger(lora.trigger, caption_of(row)),
                "design": row.design,
                "label": with_trigger(lora.trigger, f"{row.domain} tile, {row.motif} ornament"),
                "motif": row.motif,
            }
            for row in rows
        }
        settings = {
            "folder": paths.lora_folder(name, run),
            "training": training.model_dump(mode="json"),
            "half_precision": self.config.compute.half_precision,
            "examples": examples,
        }
        load = 2 * training.steps * training.tiles_per_step
        job = Job("train_lora", f"{name}-run{run}", settings, {"tiles": self.tiles.jobs_of(rows)}, load=load)
        return Adapter(name, run, using(job, self.sources.backbone()).key, lora.trigger, job, tile_ids=list(examples))

    def _pinned(self, name: str, lora: Lora, text: str) -> Adapter:
        file = self.sources.locate(f"loras.{name}.file", text)
        record, identity = training_record(file), self.sources.inventory.hash(file)
        if record is None or record.get("backbone") != self.sources.backbone()["backbone"].identity:
            self._check_fit(name, file)
        if record is None:
            return Adapter(name, 0, identity, lora.trigger, file=file, reading=self._reading(file))
        for row in self.tiles.rows:
            if row.role in HELD_OUT and (row.design in record["designs"] or row.id in record["tiles"]):
                raise InputError(
                    f"{row.where}: '{row.id}' is held out, but the pinned LoRA {text} was trained on it or its design;"
                    " change its role or unpin"
                )
        # Pinning the very adapter that these results were made with changes no image.
        for path in Path(self.config.results, paths.manifest_folder("train_lora")).glob(f"{name}-run0.*.json"):
            if any(identity == stored for stored, _ in read_manifest(path).files.values()):
                identity = path.suffixes[-2][1:]
        return Adapter(name, 0, identity, lora.trigger, file=file, tile_ids=record["tiles"])

    def _reading(self, file: Path) -> dict[str, Any]:
        config, skip = peft_config_of(file), clip_skip(file)
        return ({"config": self.sources.inventory.hash(config)} if config else {}) | (
            {"clip_skip": skip} if skip > 1 else {}
        )

    def _check_fit(self, name: str, file: Path) -> None:
        layout = self.sources.backbone_configs()

        def check() -> None:
            command = [sys.executable, "-m", _FITTING, file, *([layout] if layout else [])]
            if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise InputError(f"config: loras.{name}.file: {done.stderr.strip().splitlines()[-1]}")

        against = [self.sources.backbone()["backbone"].identity, bool(layout), self._reading(file)]
        self.sources.inventory.check_once(file, digest.of_data([against, code_digest(_FITTING)]), check)


def with_trigger(trigger: str, text: str) -> str:
    return f"{trigger}, {text}" if trigger else text
