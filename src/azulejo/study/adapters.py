"""The LoRAs of a study: trained here, or pinned to a file."""

from pathlib import Path
from typing import Any

from azulejo.collection.row import Row
from azulejo.diffusion.settings import with_trigger
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.steps.settings.training import Lesson, LoraTraining
from azulejo.study.config import Config, Lora
from azulejo.study.job import Adapter, Job, identities
from azulejo.study.pins import Pins
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of


class Adapters:
    def __init__(self, config: Config, tiles: Tiles, sources: Sources, pins: Pins) -> None:
        self.config, self.tiles, self.sources, self.pins = config, tiles, sources, pins
        self.planned: dict[str, list[Adapter]] = {}

    def runs(self, name: str, lora: Lora | None = None) -> list[Adapter]:
        """One adapter for each training run; `lora` describes one that the config does not list."""
        if name not in self.planned:
            lora = lora or self.config.loras[name]
            if lora.file:
                self.planned[name] = [self.pins.adapter(name, lora.file, lora.trigger, self.tiles.rows)]
            else:
                self.planned[name] = [self._trained(name, lora, run) for run in range(self.config.training_runs)]
        return self.planned[name]

    def rows_for(self, lora: Lora) -> list[Row]:
        return [
            row
            for row in self.tiles.trainable
            if row.domain == lora.domain and (lora.motifs is None or row.motif in lora.motifs)
        ]

    def described(self) -> dict[str, Any]:
        return {
            name: {"tiles": first.tile_ids, "pinned": first.training is None}
            for name, (first, *_) in self.planned.items()
        }

    def _trained(self, name: str, lora: Lora, run: int) -> Adapter:
        config, rows, models = self.config, self.rows_for(lora), self.sources.backbone()
        if not rows:
            motifs = f" with a motif in {list(lora.motifs)}" if lora.motifs is not None else ""
            raise InputError(
                f"LoRA '{name}' has nothing to train on: no design of domain '{lora.domain}'{motifs} has only the role"
                " 'train'"
            )
        examples = {
            row.id: Lesson(
                caption=with_trigger(lora.trigger, caption_of(row)),
                design=row.design,
                label=with_trigger(lora.trigger, f"{row.domain} tile, {row.motif} ornament"),
                motif=row.motif,
            )
            for row in rows
        }
        folder = paths.lora_folder(name, run)
        settings = LoraTraining(
            folder=folder,
            training=config.training.model_copy(update={"seed": config.training.seed + run}),
            half_precision=config.compute.half_precision,
            examples=examples,
            models=identities(models),
        )
        job = Job(
            "train_lora",
            f"{name}-run{run}",
            settings,
            {"tiles": self.tiles.jobs_of(rows)},
            models=models,
            outputs=[f"{folder}/{file}" for file in paths.ADAPTER_FILES],
            load=2 * config.training.steps * config.training.tiles_per_step,
            wildcard=folder.removeprefix("lora/"),
        )
        return Adapter(name, run, job.key, lora.trigger, Path(config.results, job.outputs[0]), job, list(examples))
