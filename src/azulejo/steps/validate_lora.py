"""Show the checkpoints of a LoRA or a network, each with a few samples and its loss on the validation designs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from azulejo.diffusion.lora.header import training_record
from azulejo.diffusion.symmetric.groups import why_not_served, working_side
from azulejo.files import digest
from azulejo.files.atomic import link
from azulejo.files.manifest import read_manifest
from azulejo.files.png import Picture, read_png, write_png
from azulejo.files.store import Bundle, Store
from azulejo.files.weights import NETWORK
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.validation import Validation
from azulejo.steps.tile import Tile, read_tiles

if TYPE_CHECKING:
    import torch

# From a checkpoint's file and a device, to its samples and its loss. The loss is None with no validation designs.
Trial = Callable[[Path | None, "torch.device"], tuple[list[Picture], float | None]]
# The groups of a network's samples.
_GROUPS = ("d4", "c4", "diag")


def run(
    settings: Validation,
    training: Path,
    tiles: list[Path],
    models: dict[str, Path],
    results: Path,
    code: str,
    machine: Machine,
) -> Done:
    """`training` is the manifest of the job that trained the weights."""
    trained, loaded, effort = read_manifest(training), Models(settings.models, models), Effort()
    final, of_network = results / trained.data["adapter"], NETWORK.model_role in settings.models
    kept = [results / name / final.name for name in trained.stored if Bundle(results / name).intact()]
    checkpoints = {record["step"]: file for file in kept if "step" in (record := training_record(file) or {})}
    aligned = {
        name: tile
        for name, tile in read_tiles(tiles).items()
        if name in settings.captions and not (tile.set_aside or (of_network and why_not_served(tile.group, tile.size)))
    }
    data = {"lora": settings.lora, "folder": settings.folder, "training": trained.data}
    data |= {"steps": [], "losses": [], "tiles": list(aligned)}
    if not (checkpoints or aligned):
        return Done([], data, effort)
    weights = {0: None, **checkpoints, trained.data.get("steps", settings.steps): final}
    contents = [[file and digest.of_file(file) for file in weights.values()], [one.picture for one in aligned.values()]]
    stamp = digest.of_data([settings.model_dump(mode="json", exclude={"models"}), loaded.identities, contents, code])
    bundle = Store(results).bundle("validations", stamp)
    if not bundle.intact():
        trial = (_network_trial if of_network else _lora_trial)(settings, aligned, loaded, results, machine)
        units = len(settings.prompts) * settings.sampling.cost_at(None) + 8 * len(aligned)
        with effort.timing(len(weights) * units):
            strip, losses = _try_all(
                trial, weights, "pretrained" if of_network else "without the LoRA", machine, effort
            )
        bundle.seal([write_png(bundle.folder / "strip.png", strip)], {"steps": list(weights), "losses": losses})
    folder, seal = results / settings.folder, bundle.sealed()
    assert seal is not None
    shown = [link(file, folder / f"checkpoints/step-{step}.safetensors") for step, file in checkpoints.items()]
    return Done([*bundle.show(folder), *shown], data | seal.data, effort, [bundle.folder])


def _try_all(
    trial: Trial, weights: dict[int, Path | None], untrained: str, machine: Machine, effort: Effort
) -> tuple[Picture, list[float]]:
    """The strip, whose first row has the title `untrained`, and the losses."""
    # Here and below: importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.report.contact_sheet import contact_sheet
    from azulejo.steps.device import device_of

    rows, losses = {}, []
    with device_of(machine, effort) as device:
        for step, file in weights.items():
            samples, loss = trial(file, device)
            rows[f"after step {step}" if step else untrained] = samples
            if loss is not None:
                losses.append(loss)
    return contact_sheet(rows, side=min(len(samples[0]), 256)), losses


def _lora_trial(settings: Validation, tiles: dict[str, Tile], models: Models, results: Path, machine: Machine) -> Trial:
    from azulejo.diffusion.generator import Generator, Subject
    from azulejo.diffusion.lora.validation import validation_loss
    from azulejo.diffusion.settings import Guides
    from azulejo.steps.loading import adapted_backbone

    examples = [(read_png(results / tile.image), settings.captions[name]) for name, tile in tiles.items()]
    subjects = [Subject(prompt, (settings.size,) * 2) for prompt in settings.prompts]

    def trial(adapter: Path | None, device: "torch.device") -> tuple[list[Picture], float | None]:
        backbone = adapted_backbone(models.paths, device, machine.half_precision, adapter)
        loss = validation_loss(backbone, examples) if examples else None
        generator = Generator(backbone, subjects[0], settings.sampling, Guides())
        return list(generator.draw_all(range(len(subjects)), subjects, machine.batch_size)), loss

    return trial


def _network_trial(settings: Validation, tiles: dict[str, Tile], models: Models, results: Path, _: Machine) -> Trial:
    from azulejo.diffusion.generator import Subject
    from azulejo.diffusion.symmetric.drawing import SymmetricGenerator
    from azulejo.diffusion.symmetric.fine_tuning import ValidationTiles
    from azulejo.diffusion.symmetric.model import load_model
    from azulejo.diffusion.symmetric.views import TrainingTile

    unseen = [
        TrainingTile(partial(read_png, results / tile.image), tile.group, name, settings.captions[name])
        for name, tile in tiles.items()
    ]
    examples = ValidationTiles(unseen, working_side(settings.size))
    subjects = [
        Subject(prompt, (settings.size,) * 2, group) for prompt, group in zip(settings.prompts, _GROUPS, strict=True)
    ]

    def trial(weights: Path | None, device: "torch.device") -> tuple[list[Picture], float | None]:
        model = load_model(models.paths[NETWORK.model_role], weights, device)
        generators = (SymmetricGenerator(model, subject, settings.sampling) for subject in subjects)
        samples = [next(generator.draw_all([seed])) for seed, generator in enumerate(generators)]
        return samples, examples.loss(model) if unseen else None

    return trial
