"""Train one LoRA, unless the store has an adapter of the same tiles and settings."""

from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files.atomic import write_json
from azulejo.files.store import Bundle, Store
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.training import LoraTraining
from azulejo.steps.tile import Tile, read_tiles

_CHECKPOINT = "checkpoint.pt"


def run(
    settings: LoraTraining, tiles: list[Path], models: dict[str, Path], results: Path, code: str, machine: Machine
) -> Done:
    aligned, loaded, effort = read_tiles(tiles), Models(settings.models, models), Effort()
    if not settings.usable(aligned):
        raise InputError(
            "every training tile was set aside as doubtful; give corners, for instance with `azulejo align`"
        )
    store, steps = Store(results), [] if settings.until else settings.training.kept_steps
    kept = store.bundle("adapters", settings.stamp(aligned, loaded.identities, code))
    earlier = {
        step: store.bundle("adapters", settings.after(step).stamp(aligned, loaded.identities, code)) for step in steps
    }
    if not kept.intact():
        _train(settings, aligned, loaded, results, machine, kept, earlier, effort)
    data = {"adapter": f"{settings.folder}/adapter.safetensors", "losses": f"{settings.folder}/loss.json"}
    checkpoints = [bundle.folder for bundle in earlier.values() if bundle.intact()]
    return Done(kept.show(results / settings.folder), data, effort, [kept.folder, *checkpoints])


def _train(
    settings: LoraTraining,
    tiles: dict[str, Tile],
    models: Models,
    results: Path,
    machine: Machine,
    kept: Bundle,
    checkpoints: dict[int, Bundle],
    effort: Effort,
) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.checkpoint import Checkpoint
    from azulejo.diffusion.lora.save import Factors, save_adapter
    from azulejo.diffusion.lora.train import train
    from azulejo.diffusion.models import load_backbone
    from azulejo.steps.device import device_of
    from azulejo.steps.lessons import as_examples

    lessons, stamp, training = settings.usable(tiles), kept.folder.name, settings.training
    checkpoint = Checkpoint(kept.folder / _CHECKPOINT, stamp, machine.checkpoint_seconds)
    # Format 1 kept an unfinished training beside the finished one.
    if Checkpoint(earlier := results / settings.folder / _CHECKPOINT, stamp, 0).load():
        kept.folder.mkdir(parents=True, exist_ok=True)
        earlier.replace(checkpoint.path)
    steps_left = (settings.until or training.steps) - len((checkpoint.load() or {}).get("losses", ()))
    record: dict[str, Any] = {"tiles": list(lessons), "designs": sorted({one.design for one in lessons.values()})}
    record |= {"backbone": models.identities["backbone"], "training": training.model_dump(mode="json")}

    def keep(factors: Factors, losses: list[float]) -> None:
        bundle = checkpoints.get(len(losses), kept)
        named = {"stamp": bundle.folder.name} | ({"step": len(losses)} if len(losses) < training.steps else {})
        if not bundle.intact():
            loss_curve = write_json(bundle.folder / "loss.json", {"stamp": bundle.folder.name, "losses": losses})
            bundle.seal([*save_adapter(factors, bundle.folder, record | named), loss_curve])

    with device_of(machine, effort) as device:
        backbone, examples = load_backbone(*models.backbone_paths()).place(device), as_examples(lessons, tiles, results)
        with effort.timing(2 * steps_left * training.tiles_per_step):
            on_the_way = keep if checkpoints else None
            keep(*train(backbone, examples, training, checkpoint, settings.half_precision, settings.until, on_the_way))
    print(f"Trained {steps_left} steps on {len(lessons)} tiles")
    checkpoint.path.unlink(missing_ok=True)
