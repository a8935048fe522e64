"""The LoRAs of a study: trained here, or pinned to a file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from azulejo.collection.row import Row
from azulejo.diffusion.settings import with_trigger
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.steps.settings.training import Lesson, LoraTraining
from azulejo.steps.settings.validation import Validation
from azulejo.study.config import Config, Lora
from azulejo.study.job import Adapter, Job, identities
from azulejo.study.pins import Pins
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of, one_per_design

_VALIDATED_DESIGNS, _STRIP_PROMPTS = 32, 3


class Adapters:
    def __init__(self, config: Config, tiles: Tiles, sources: Sources, pins: Pins) -> None:
        self.config, self.tiles, self.sources, self.pins = config, tiles, sources, pins
        self.planned: dict[str, list[Adapter]] = {}
        self.checkpoints: dict[tuple[str, int], list[Adapter]] = {}

    def runs(self, name: str, lora: Lora | None = None) -> list[Adapter]:
        """One adapter for each training run; `lora` describes one that the config does not list."""
        if name not in self.planned:
            lora = lora or self.config.loras[name]
            if lora.file:
                self.planned[name] = [self.pins.adapter(name, lora.file, lora.trigger, self.tiles.rows)]
            else:
                self.planned[name] = [self._trained(name, lora, run) for run in range(self.config.training_runs)]
        return self.planned[name]

    def at(self, name: str, step: int | None) -> list[Adapter]:
        """The same after this step of training, or else at its end."""
        if step is None:
            return self.runs(name)
        if (name, step) not in self.checkpoints:
            self.checkpoints[name, step] = [self._checkpoint(whole, step) for whole in self.runs(name)]
        return self.checkpoints[name, step]

    def validation(self, name: str, training: Job) -> Job:
        config, lora, models = self.config, self.config.loras[name], self.sources.backbone()
        rows = one_per_design(_among(self.tiles.validating, lora))[:_VALIDATED_DESIGNS]
        captions = {row.id: with_trigger(lora.trigger, caption_of(row)) for row in rows}
        prompts = [*captions.values(), *(lesson.caption for lesson in training.settings.examples.values())]
        settings = Validation(
            lora=name,
            folder=training.settings.folder,
            steps=training.settings.training.steps,
            captions=captions,
            prompts=(list(dict.fromkeys(prompts)) * _STRIP_PROMPTS)[:_STRIP_PROMPTS],
            sampling=config.sampling,
            size=config.backbone.size,
            half_precision=config.compute.half_precision,
            models=identities(models),
        )
        return Job(
            "validate_lora",
            name,
            settings,
            {"training": [training], "tiles": self.tiles.jobs_of(rows)},
            models=models,
            prefixes=(f"{settings.folder}/strip.png", f"{settings.folder}/checkpoints/"),
            load=5 * (_STRIP_PROMPTS * config.sampling.cost_at(None) + 8 * len(rows)),
        )

    def rows_for(self, lora: Lora) -> list[Row]:
        return _among(self.tiles.trainable, lora)

    def described(self) -> dict[str, Any]:
        return {
            name: {"tiles": first.tile_ids, "pinned": first.training is None}
            for name, (first, *_) in self.planned.items()
        }

    def _trained(self, name: str, lora: Lora, run: int) -> Adapter:
        config, rows, models = self.config, self.rows_for(lora), self.sources.backbone_for_training()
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
        folder, training = paths.lora_folder(name, run), lora.training or config.training
        settings = LoraTraining(
            folder=folder,
            training=training.model_copy(update={"seed": training.seed + run}),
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
            load=2 * training.steps * training.tiles_per_step,
            wildcard=folder.removeprefix("lora/"),
        )
        return Adapter(name, run, job.key, lora.trigger, Path(config.results, job.outputs[0]), job, list(examples))

    def _checkpoint(self, whole: Adapter, step: int) -> Adapter:
        """Its job comes after the whole training, which leaves some checkpoints in the store, and trains any other."""
        assert whole.training is not None, "the config allows a checkpoint only of a LoRA that is trained here"
        if step == whole.training.settings.training.steps:
            return whole
        settings = whole.training.settings.after(step)
        job = replace(
            whole.training,
            name=f"{whole.training.name}-step{step}",
            settings=settings,
            needs=whole.training.needs | {"whole": [whole.training]},
            outputs=[f"{settings.folder}/{file}" for file in paths.ADAPTER_FILES],
            load=2 * step * settings.training.tiles_per_step,
            wildcard=settings.folder.removeprefix("lora/"),
        )
        return replace(whole, identity=job.key, file=Path(self.config.results, job.outputs[0]), training=job)


def _among(rows: list[Row], lora: Lora) -> list[Row]:
    return [row for row in rows if row.domain == lora.domain and (lora.motifs is None or row.motif in lora.motifs)]
