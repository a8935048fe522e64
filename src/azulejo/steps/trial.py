"""The work of the step `try_models`, apart from its record, as it imports torch."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from azulejo.compute import release_memory
from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.lora.examples import Example
from azulejo.diffusion.lora.save import save_adapter
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.lora.train import train
from azulejo.diffusion.models import load_by_role
from azulejo.diffusion.settings import Guides, Task
from azulejo.diffusion.symmetric.drawing import SymmetricGenerator
from azulejo.diffusion.symmetric.fine_tuning import fine_tune
from azulejo.diffusion.symmetric.groups import working_side
from azulejo.diffusion.symmetric.model import load_model
from azulejo.diffusion.symmetric.views import TrainingTile
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import write_text
from azulejo.files.manifest import read_manifest
from azulejo.files.png import Picture, read_png, write_png
from azulejo.files.usage import peak_mb
from azulejo.geometry.laying import default_laying
from azulejo.geometry.square import GROUPS
from azulejo.report.contact_sheet import contact_sheet
from azulejo.smoke import costs, findings
from azulejo.smoke.trial import Setup, Trial
from azulejo.steps.contract import Done, Machine, Workspace
from azulejo.steps.device import device_of
from azulejo.steps.loading import adapted_backbone
from azulejo.steps.tile import AlignedTile, read_tiles
from azulejo.steps.train_lora import for_the_trainer
from azulejo.steps.try_models import Smoke, TriedMethod, TriedNetwork

_TRAINING_STEPS = 20


def try_all(
    settings: Smoke,
    work: Workspace,
    tiles: list[Path],
    embedding: Path,
    pinned: dict[str, Path],
    networks: dict[str, Path],
) -> Done:
    aligned, results, machine = read_tiles(tiles), work.results, work.machine
    references = [read_png(results / aligned[name].image) for name in settings.references]
    with device_of(machine, work.effort) as device, tempfile.TemporaryDirectory() as scratch:
        adapters, measured = dict(pinned), []
        for name, planned in settings.examples.items():
            usable = {tile: example for tile, example in planned.items() if not aligned[tile].set_aside}
            examples = for_the_trainer(usable, aligned, results)
            adapters[name], seconds = _train(examples, settings.training[name], work, device, Path(scratch, name))
            release_memory()
            measured.append(costs.speed(f"for a tile in training {name}", seconds, 2 * settings.seconds_per_step))
        setups = {method: _setup(method, settings, adapters) for method in settings.methods}
        hints = {
            entry.hint: work.model_paths[entry.hint] for setup in setups.values() for entry in setup.guides.control
        }
        load = partial(adapted_backbone, work.model_paths, device, machine.half_precision)
        trial = Trial(load, hints, _subjects(settings, aligned, results), settings.sampling)
        decoded = [trial.backbone().round_trip(reference) for reference in references]
        trial.draw(list(setups.values()))
        plain = Setup(next(iter(settings.strengths)), Guides())
        heaviest = max(setups.values(), key=lambda setup: len(setup.guides.control), default=plain)
        seconds, batch = trial.seconds_per_step(heaviest, machine.batch_size, settings.largest_batch)
        restored = trial.restored(heaviest)
        measured.append(costs.speed(f"for an image in a batch of {batch}", seconds, settings.seconds_per_step))
        by_networks = {
            f"network {name}": _try_network(tried, networks[name], references[0], machine, device, Path(scratch, name))
            for name, tried in settings.networks.items()
        }
        measured += costs.card_memory(device)
    measured.append(costs.memory("Peak memory, drawing", peak_mb(), "model_memory_mb", settings.model_memory_mb))
    encoder_mb = read_manifest(embedding).run["peak_mb"]
    measured.append(costs.memory("Peak memory, embedding", encoder_mb, "encoder_memory_mb", settings.encoder_memory_mb))
    judged = [findings.round_trip(references, decoded)]
    judged += [
        trial.judge_lora(name, [setups[method] for method in setups if method.lora == name]) for name in adapters
    ]
    judged += [finding for method, setup in setups.items() for finding in trial.judge(method.name, setup)]
    judged.append(findings.drawing("masked diffusion", [restored], trial.subjects[heaviest.task].reference))
    judged += [findings.drawing(name, pictures, None) for name, pictures in by_networks.items()]
    rows = {"references": references, "VAE round trip": decoded, **by_networks}
    rows |= {f"{method.name}, {method.task}": trial.drawn[setup] for method, setup in setups.items()}
    sheet = write_png(results / paths.SMOKE_SHEET, contact_sheet(rows | {"masked diffusion": [restored]}, columns=2))
    text = f"{findings.as_text(judged + measured)}\nContact sheet: {sheet.resolve()}\n"
    report = write_text(results / paths.SMOKE_FINDINGS, text)
    if any(finding.fault for finding in judged):
        raise InputError(f"smoke says no\n{text}")
    return Done([sheet, report])


def _setup(method: TriedMethod, settings: Smoke, adapters: dict[str, Path]) -> Setup:
    if method.lora is None:
        return Setup(method.task, method.guides)
    return Setup(method.task, method.guides, adapters[method.lora], method.scale, settings.loras[method.lora].trigger)


def _subjects(settings: Smoke, tiles: dict[str, AlignedTile], results: Path) -> dict[Task, Subject]:
    """The reference with the largest group, from which structure asks the most."""
    name = max(settings.references, key=lambda name: len(GROUPS[tiles[name].group]))
    tile, row = tiles[name], settings.references[name]
    laying, picture = row.laying or default_laying(tile.group, tile.square), read_png(results / tile.image)
    return {
        task: Subject(row.caption, tile.size, tile.group, laying, picture, strength)
        for task, strength in settings.strengths.items()
    }


def _train(
    examples: list[Example], training: Training, work: Workspace, device: torch.device, folder: Path
) -> tuple[Path, float]:
    """A throwaway adapter of a few steps, and the seconds that a tile took in the later ones, with all warmed up."""
    steps = min(_TRAINING_STEPS, training.steps)
    training, never = (
        training.model_copy(update={"steps": steps}),
        Checkpoint(folder / "checkpoint.pt", "", float("inf")),
    )
    backbone, times = load_by_role(work.model_paths).place(device), [time.perf_counter()]

    def note_the_time(*_: object) -> None:
        times.append(time.perf_counter())

    factors, _ = train(
        backbone, examples, training, never, work.machine.half_precision, None, note_the_time, range(steps + 1)
    )
    seconds = float(np.median(np.diff(times)[steps // 2 :])) / training.tiles_per_step
    return save_adapter(factors, folder, {})[0], seconds


def _try_network(
    tried: TriedNetwork, pretrained: Path, picture: Picture, machine: Machine, device: torch.device, folder: Path
) -> list[Picture]:
    """A few images after a few throwaway steps on one picture, which is folded into a tile whatever it shows."""
    model, side = load_model(pretrained, None, device), working_side(len(picture))
    training = tried.training.model_copy(update={"steps": min(_TRAINING_STEPS, tried.training.steps)})
    never = Checkpoint(folder / "checkpoint.pt", "", float("inf"))
    model, _ = fine_tune(
        model, [TrainingTile(picture.copy, "d4", "", "")], side, training, never, machine.half_precision
    )
    return list(SymmetricGenerator(model, Subject("", (side, side), "d4"), tried.sampling).draw_all(range(4)))
