"""Show the checkpoints of a LoRA or a network, each with a few samples and its loss on the validation designs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from azulejo.diffusion.settings import Sampling
from azulejo.diffusion.symmetric.groups import why_not_served, working_side
from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.png import Picture, read_png, write_png
from azulejo.files.weights import NETWORK
from azulejo.steps.contract import Done, Outlook, Step, Workload, Workspace
from azulejo.steps.tile import AlignedTile, read_tiles
from azulejo.strict import Strict, is_none

if TYPE_CHECKING:
    import torch

# From a checkpoint's file and a device, to its samples and its loss. The loss is None with no validation designs.
Trial = Callable[[Path | None, "torch.device"], tuple[list[Picture], float | None]]
# The groups of a network's samples.
_GROUPS = ("d4", "c4", "diag")


class Validation(Strict):
    lora: str
    folder: str
    steps: int
    # By tile, with the LoRA's trigger.
    captions: dict[str, str]
    # Of the strip.
    prompts: list[str]
    sampling: Sampling
    size: int
    half_precision: bool
    models: dict[str, str]
    # Of a network: the result version of its drawing.
    drawing_version: int | str | None = Field(default=None, exclude_if=is_none)


def run(settings: Validation, work: Workspace, training: Path, tiles: list[Path]) -> Done:
    """`training` is the manifest of the job that trained the weights."""
    trained, of_network = read_manifest(training).data, NETWORK.model_role in settings.models
    final, folder = work.results / trained["adapter"], work.results / settings.folder
    checkpoints = {step: entry for step, key in trained["checkpoints"] if (entry := work.store.find(key))}
    aligned = {
        name: tile
        for name, tile in read_tiles(tiles).items()
        if name in settings.captions and not (tile.set_aside or (of_network and why_not_served(tile.group, tile.size)))
    }
    data = {"lora": settings.lora, "folder": settings.folder, "training": trained}
    data |= {"steps": [], "losses": [], "tiles": list(aligned)}
    if not (checkpoints or aligned):
        return Done([], data)
    weights: dict[int, Path | None] = {0: None} | {step: kept.folder / final.name for step, kept in checkpoints.items()}
    weights[trained.get("steps", settings.steps)] = final

    def make(into: Path) -> dict[str, Any]:
        trial = (_network_trial if of_network else _lora_trial)(settings, aligned, work)
        units = len(settings.prompts) * settings.sampling.cost_at(None) + 8 * len(aligned)
        with work.effort.timing(len(weights) * units):
            strip, losses = _try_all(trial, weights, "pretrained" if of_network else "without the LoRA", work)
        write_png(into / "strip.png", strip)
        return {"steps": list(weights), "losses": losses}

    hashes = [file and digest.of_file(file) for file in weights.values()]
    decisive: list[Any] = [settings.model_dump(mode="json", exclude={"models"}), work.model_identities]
    decisive += [[hashes, [tile.picture for tile in aligned.values()]], work.code]
    entry = work.store.cached(f"validations/{digest.of_data(decisive)}", make)
    shown = [
        kept.show(final.name, folder / f"checkpoints/step-{step}.safetensors") for step, kept in checkpoints.items()
    ]
    return Done([*entry.show_all(folder), *shown], data | entry.seal.data)


def foresee(_: Validation, outlook: Outlook) -> Workload:
    return Workload(outlook.load if outlook.needs["training"][0].trains or not outlook.has_run else 0)


STEP = Step(
    "validate_lora",
    run,
    Validation,
    takes_gpu=True,
    model_memory="model_memory_mb",
    seconds_per_unit=None,
    when_outdated="are removed",
    foresee=foresee,
)


def _try_all(
    trial: Trial, weights: dict[int, Path | None], untrained: str, work: Workspace
) -> tuple[Picture, list[float]]:
    """The strip, whose first row has the title `untrained`, and the losses."""
    from azulejo.report.contact_sheet import contact_sheet
    from azulejo.steps.device import device_of

    rows, losses = {}, []
    with device_of(work.machine, work.effort) as device:
        for step, file in weights.items():
            samples, loss = trial(file, device)
            rows[f"after step {step}" if step else untrained] = samples
            if loss is not None:
                losses.append(loss)
    return contact_sheet(rows, side=min(len(samples[0]), 256)), losses


def _lora_trial(settings: Validation, tiles: dict[str, AlignedTile], work: Workspace) -> Trial:
    from azulejo.diffusion.generator import Generator, Subject
    from azulejo.diffusion.lora.validation import validation_loss
    from azulejo.diffusion.settings import Guides
    from azulejo.steps.loading import adapted_backbone

    examples = [(read_png(work.results / tile.image), settings.captions[name]) for name, tile in tiles.items()]
    subjects = [Subject(prompt, (settings.size,) * 2) for prompt in settings.prompts]

    def trial(adapter: Path | None, device: "torch.device") -> tuple[list[Picture], float | None]:
        backbone = adapted_backbone(work.model_paths, device, work.machine.half_precision, adapter)
        loss = validation_loss(backbone, examples) if examples else None
        generator = Generator(backbone, subjects[0], settings.sampling, Guides())
        return list(generator.draw_all(range(len(subjects)), subjects, work.machine.batch_size)), loss

    return trial


def _network_trial(settings: Validation, tiles: dict[str, AlignedTile], work: Workspace) -> Trial:
    from azulejo.diffusion.generator import Subject
    from azulejo.diffusion.symmetric.drawing import SymmetricGenerator
    from azulejo.diffusion.symmetric.fine_tuning import ValidationTiles
    from azulejo.diffusion.symmetric.model import load_model
    from azulejo.diffusion.symmetric.views import TrainingTile

    unseen = [
        TrainingTile(partial(read_png, work.results / tile.image), tile.group, name, settings.captions[name])
        for name, tile in tiles.items()
    ]
    examples = ValidationTiles(unseen, working_side(settings.size))
    subjects = [
        Subject(prompt, (settings.size,) * 2, group) for prompt, group in zip(settings.prompts, _GROUPS, strict=True)
    ]

    def trial(weights: Path | None, device: "torch.device") -> tuple[list[Picture], float | None]:
        model = load_model(work.model_paths[NETWORK.model_role], weights, device)
        generators = (SymmetricGenerator(model, subject, settings.sampling) for subject in subjects)
        samples = [next(generator.draw_all([seed])) for seed, generator in enumerate(generators)]
        return samples, examples.loss(model) if unseen else None

    return trial
