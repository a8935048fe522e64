"""Show a training's checkpoints, each with a few samples and its loss on the validation designs."""

from pathlib import Path
from typing import Any

from azulejo.diffusion.lora.header import training_record
from azulejo.files import digest, paths
from azulejo.files.atomic import link
from azulejo.files.manifest import read_manifest
from azulejo.files.png import Picture, read_png, write_png
from azulejo.files.store import Bundle, Store
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.validation import Validation
from azulejo.steps.tile import read_tiles


def run(
    settings: Validation,
    training: Path,
    tiles: list[Path],
    models: dict[str, Path],
    results: Path,
    code: str,
    machine: Machine,
) -> Done:
    """`training` is the manifest of the job that trained the LoRA."""
    trained, loaded, effort = read_manifest(training), Models(settings.models, models), Effort()
    kept = [results / name / paths.ADAPTER_FILES[0] for name in trained.stored if Bundle(results / name).intact()]
    checkpoints = {record["step"]: file for file in kept if "step" in (record := training_record(file) or {})}
    aligned = {
        name: tile for name, tile in read_tiles(tiles).items() if name in settings.captions and not tile.set_aside
    }
    data = {"lora": settings.lora, "folder": settings.folder, "steps": [], "losses": [], "tiles": list(aligned)}
    if not (checkpoints or aligned):
        return Done([], data, effort)
    adapters = {0: None, **checkpoints, settings.steps: results / trained.data["adapter"]}
    contents = [
        [file and digest.of_file(file) for file in adapters.values()],
        [one.picture for one in aligned.values()],
    ]
    stamp = digest.of_data([settings.model_dump(mode="json", exclude={"models"}), loaded.identities, contents, code])
    bundle = Store(results).bundle("validations", stamp)
    if not bundle.intact():
        examples = [(read_png(results / tile.image), settings.captions[name]) for name, tile in aligned.items()]
        strip, losses = _try(settings, adapters, examples, loaded, machine, effort)
        bundle.seal([write_png(bundle.folder / "strip.png", strip)], {"steps": list(adapters), "losses": losses})
    folder, seal = results / settings.folder, bundle.sealed()
    assert seal is not None
    shown = [link(file, folder / f"checkpoints/step-{step}.safetensors") for step, file in checkpoints.items()]
    return Done([*bundle.show(folder), *shown], data | seal.data, effort, [bundle.folder])


def _try(
    settings: Validation,
    adapters: dict[int, Any],
    examples: list[tuple[Picture, str]],
    models: Models,
    machine: Machine,
    effort: Effort,
) -> tuple[Picture, list[float]]:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.generator import Generator, Subject
    from azulejo.diffusion.lora.validation import validation_loss
    from azulejo.diffusion.settings import Guides
    from azulejo.report.contact_sheet import contact_sheet
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import adapted_backbone

    rows, losses = {}, []
    with device_of(machine, effort) as device:
        for step, adapter in adapters.items():
            backbone = adapted_backbone(models, machine, device, adapter)
            subjects = [Subject(prompt, (settings.size,) * 2) for prompt in settings.prompts]
            with effort.timing(len(subjects) * settings.sampling.cost_at(None) + 8 * len(examples)):
                losses += [validation_loss(backbone, examples)] if examples else []
                generator = Generator(backbone, subjects[0], settings.sampling, Guides())
                drawn = generator.draw_all(range(len(subjects)), subjects, machine.batch_size)
                rows[f"after step {step}" if step else "without the LoRA"] = list(drawn)
            del backbone, generator, drawn
    return contact_sheet(rows, side=min(settings.size, 256)), losses
