"""The LoRAs and the symmetric networks of a study: trained here, or pinned to a file."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from azulejo.collection.row import Row
from azulejo.diffusion.settings import with_trigger
from azulejo.diffusion.symmetric.groups import working_side
from azulejo.errors import InputError
from azulejo.files.weights import LORA, NETWORK
from azulejo.steps import train_lora, train_network, validate_lora
from azulejo.steps.contract import Step
from azulejo.steps.train_lora import LoraExample, LoraTraining
from azulejo.steps.train_network import NetworkExample, NetworkTraining
from azulejo.steps.training import WeightsTraining
from azulejo.study.config import Config, Lora, Network
from azulejo.study.job import Adapter, Job, Model, identities
from azulejo.study.pins import Pins
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of, motif_of, one_per_design
from azulejo.versions import result_version

_VALIDATED_DESIGNS, _STRIP_PROMPTS = 32, 3


class Adapters:
    """A LoRA and a network never share a name."""

    def __init__(self, config: Config, tiles: Tiles, sources: Sources, pins: Pins) -> None:
        self.config, self.tiles, self.sources, self.pins = config, tiles, sources, pins
        self.entries: dict[str, Lora | Network] = {**config.loras, **config.networks}
        self.planned: dict[str, list[Adapter]] = {}
        self.checkpoint = cache(self._checkpoint)

    def runs(self, name: str, lora: Lora | None = None) -> list[Adapter]:
        """One adapter for each training run; `lora` describes one that the config does not list."""
        if name not in self.planned:
            entry = self.entries.setdefault(name, lora) if lora else self.entries[name]
            if entry.file:
                kind, trigger = (LORA, entry.trigger) if isinstance(entry, Lora) else (NETWORK, "")
                self.planned[name] = [self.pins.adapter(kind, name, entry.file, trigger, self.tiles.rows)]
            else:
                self.planned[name] = [self._trained(name, run) for run in range(self.config.training_runs)]
        return self.planned[name]

    def at(self, name: str, step: int | None) -> list[Adapter]:
        """The same after this step of training, or else at its end."""
        return [self.checkpoint(whole, step) if step else whole for whole in self.runs(name)]

    def validation(self, name: str, training: Job) -> Job:
        config, entry = self.config, self.entries[name]
        rows = one_per_design(_among(self.tiles.validating, entry))[:_VALIDATED_DESIGNS]
        if isinstance(entry, Lora):
            sampling, models = config.sampling, self.sources.backbone()
            captions = {row.id: with_trigger(entry.trigger, caption_of(row)) for row in rows}
            prompts = [*captions.values(), *(example.caption for example in training.settings.examples.values())]
        else:
            sampling, models = entry.sampling.as_sampling(), self.sources.network(name)
            captions = {row.id: motif_of(row) for row in rows}
            prompts = [*captions.values(), *(example.motif for example in training.settings.examples.values()), ""]
        settings = validate_lora.Validation(
            lora=name,
            folder=training.settings.folder,
            steps=training.settings.training.steps,
            captions=captions,
            prompts=(list(dict.fromkeys(prompts)) * _STRIP_PROMPTS)[:_STRIP_PROMPTS],
            sampling=sampling,
            size=config.backbone.size,
            half_precision=config.compute.half_precision,
            models=identities(models),
            drawing_version=None if isinstance(entry, Lora) else result_version("azulejo.diffusion.symmetric.drawing"),
        )
        return Job(
            validate_lora.STEP,
            name,
            settings,
            {"training": [training], "tiles": self.tiles.jobs_of(rows)},
            models=models,
            prefixes=(f"{settings.folder}/strip.png", f"{settings.folder}/checkpoints/"),
            load=5 * (_STRIP_PROMPTS * sampling.cost_at(None) + 8 * len(rows)),
        )

    def rows_for(self, entry: Lora | Network) -> list[Row]:
        return _among(self.tiles.trainable, entry)

    def described(self) -> dict[str, Any]:
        """For the report, by name."""
        return {
            name: {"tiles": first.tile_ids, "pinned": first.training is None, "noun": first.kind.noun}
            for name, (first, *_) in self.planned.items()
        }

    def _trained(self, name: str, run: int) -> Adapter:
        entry = self.entries[name]
        settings: WeightsTraining
        if isinstance(entry, Lora):
            step, models, trigger = train_lora.STEP, self.sources.backbone_for_training(), entry.trigger
            settings = self._lora_training(name, entry, run, models)
        else:
            step, models, trigger = train_network.STEP, self.sources.network(name), ""
            settings = self._network_training(name, entry, run, models)
        needs = {"tiles": self.tiles.jobs_of(self.rows_for(entry))}
        job = _training_job(step, f"{name}-run{run}", settings, needs, models)
        file = Path(self.config.results, job.outputs[0])
        return Adapter(settings.kind, name, run, job.key, trigger, file, job, list(settings.examples))

    def _lora_training(self, name: str, lora: Lora, run: int, models: dict[str, Model]) -> LoraTraining:
        if not (rows := self.rows_for(lora)):
            motifs = f" with a motif in {list(lora.motifs)}" if lora.motifs is not None else ""
            raise InputError(
                f"LoRA '{name}' has nothing to train on: no design of domain '{lora.domain}'{motifs} has only the role"
                " 'train'"
            )
        examples = {
            row.id: LoraExample(
                caption=with_trigger(lora.trigger, caption_of(row)),
                design=row.design,
                label=with_trigger(lora.trigger, f"{row.domain} tile, {row.motif} ornament"),
                motif=row.motif,
            )
            for row in rows
        }
        training = lora.training or self.config.training
        return LoraTraining(
            folder=LORA.folder(name, run),
            training=training.model_copy(update={"seed": training.seed + run}),
            half_precision=self.config.compute.half_precision,
            examples=examples,
            models=identities(models),
        )

    def _network_training(self, name: str, network: Network, run: int, models: dict[str, Model]) -> NetworkTraining:
        return NetworkTraining(
            network=name,
            folder=NETWORK.folder(name, run),
            training=network.training.model_copy(update={"seed": network.training.seed + run}),
            half_precision=self.config.compute.half_precision,
            examples={row.id: NetworkExample(design=row.design, motif=motif_of(row)) for row in self.rows_for(network)},
            models=identities(models),
            side=working_side(self.config.backbone.size),
        )

    def _checkpoint(self, whole: Adapter, step: int) -> Adapter:
        """Its job comes after the whole training, which leaves some checkpoints in the store, and trains any other."""
        training = whole.training
        assert training is not None, "the config allows a checkpoint only of weights that are trained here"
        if step == training.settings.training.steps:
            return whole
        needs, settings = training.needs | {"whole": [training]}, training.settings.after(step)
        job = _training_job(training.step, f"{training.name}-step{step}", settings, needs, dict(training.models))
        return replace(whole, identity=job.key, file=Path(self.config.results, job.outputs[0]), training=job)


def _training_job(
    step: Step, name: str, settings: WeightsTraining, needs: dict[str, list[Job]], models: dict[str, Model]
) -> Job:
    outputs, wildcard = [f"{settings.folder}/{file}" for file in settings.kind.files], settings.folder.partition("/")[2]
    return Job(step, name, settings, needs, models=models, outputs=outputs, load=settings.load, wildcard=wildcard)


def _among(rows: list[Row], entry: Lora | Network) -> list[Row]:
    return [row for row in rows if row.domain == entry.domain and (entry.motifs is None or row.motif in entry.motifs)]
