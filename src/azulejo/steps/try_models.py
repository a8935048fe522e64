"""Try every model and method briefly, so that a long run neither fails nor draws nonsense."""

import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import torch

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.lora.examples import Example
from azulejo.diffusion.lora.save import save_adapter
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.lora.train import train
from azulejo.diffusion.models import load_backbone
from azulejo.diffusion.settings import Guides, Sampling
from azulejo.diffusion.tensors import to_pictures, to_signed
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import write_text
from azulejo.files.png import write_png
from azulejo.files.usage import peak_mb
from azulejo.geometry.laying import default_laying
from azulejo.geometry.square import GROUPS
from azulejo.report.contact_sheet import contact_sheet
from azulejo.smoke import costs, findings
from azulejo.smoke.trial import Setup, Trial
from azulejo.steps.device import device_of
from azulejo.steps.loading import adapted_backbone
from azulejo.steps.work import Done, Work

_TRAINING_STEPS = 20


def run(work: Work) -> Done:
    settings, compute, folder = work.settings, work.settings["compute"], work.results / "smoke"
    tiles = [work.picture(work.tiles[name]["image"]) for name in settings["references"]]
    with device_of(work) as device, tempfile.TemporaryDirectory() as scratch:
        adapters, found = {name: Path(file) for name, file in work.context["pinned"].items()}, []
        for name, rows in settings["examples"].items():
            adapters[name], seconds = _train_briefly(work, rows, device, Path(scratch, name))
            found.append(costs.speed(f"a tile in training {name}", seconds, 2 * compute["seconds_per_step"]))
        setups = {
            (method["name"], method["lora"], task): Setup(
                task,
                Guides(**guides),
                adapters.get(method["lora"]),
                method["scale"],
                settings["loras"][method["lora"]][1] if method["lora"] else "",
            )
            for method in settings["methods"]
            for task, guides in method["guides"].items()
            if task in settings["strengths"]
        }
        hints = {entry.hint: work.model(entry.hint) for one in setups.values() for entry in one.guides.control}
        trial = Trial(partial(adapted_backbone, work, device), hints, _subjects(work), Sampling(**settings["sampling"]))
        encode, decode = trial.backbone().encode, trial.backbone().decode
        decoded = [to_pictures(decode(encode(to_signed(tile[None]))[0]))[0] for tile in tiles]
        del encode, decode
        trial.draw(list(setups.values()))
        heaviest = max(setups.values(), key=lambda one: len(one.guides.control))
        seconds, batch = trial.seconds_per_step(heaviest, compute["batch_size"], settings["largest_batch"])
        restored = trial.restored(heaviest)
        found += [costs.speed(f"an image, in a batch of {batch}", seconds, compute["seconds_per_step"])]
        found += costs.card_memory(device)
    found.append(costs.memory("Peak host memory", peak_mb(), "model_memory_mb", compute["model_memory_mb"]))
    judged = [findings.round_trip(tiles, decoded)]
    for name in adapters:
        judged += [trial.judge_lora(name, [one for (_, lora, _), one in setups.items() if lora == name])]
    judged += [finding for (name, _, _), one in setups.items() for finding in trial.judge(name, one)]
    rows = {"tiles": tiles, "VAE round trip": decoded}
    rows |= {f"{name}, {task}": trial.drawn[one] for (name, _, task), one in setups.items()}
    sheet = write_png(folder / "contact_sheet.png", contact_sheet(rows | {"restored": [restored]}, columns=2))
    text = f"{findings.as_text(judged + found)}\nContact sheet: {sheet.resolve()}"
    report = write_text(work.results / paths.SMOKE_FINDINGS, text)
    if any(finding.fault for finding in judged):
        raise InputError(f"smoke says no\n{text}")
    return [sheet, report], {}


def _subjects(work: Work) -> dict[Any, Subject]:
    name = max(work.settings["references"], key=lambda name: len(GROUPS[work.tiles[name]["group"]]))
    tile, row = work.tiles[name], work.settings["references"][name]
    laying = row["laying"] or default_laying(tile["group"], tile["size"][0] == tile["size"][1])
    return {
        task: Subject(row["caption"], tile["size"], tile["group"], laying, work.picture(tile["image"]), strength)
        for task, strength in work.settings["strengths"].items()
    }


def _train_briefly(work: Work, rows: dict[str, Any], device: torch.device, folder: Path) -> tuple[Path, float]:
    tiles = work.tiles
    examples = [
        Example(work.verified(tiles[name]["image"]), **row, group=tiles[name]["group"], size=tiles[name]["size"])
        for name, row in rows.items()
    ]
    training = Training(
        **work.settings["training"] | {"steps": min(_TRAINING_STEPS, work.settings["training"]["steps"])}
    )
    backbone, started = load_backbone(*work.backbone_paths()).place(device), time.perf_counter()
    never = Checkpoint(folder / "checkpoint.pt", "", float("inf"))
    factors, _ = train(backbone, examples, training, never, work.settings["compute"]["half_precision"])
    seconds = (time.perf_counter() - started) / training.steps / training.tiles_per_step
    return save_adapter(factors, folder, {})[0], seconds
