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
    kept = Store(results).bundle("adapters", settings.stamp(aligned, loaded.identities, code))
    if not kept.intact():
        _train(settings, aligned, loaded, results, machine, kept, effort)
    data = {"adapter": f"{settings.folder}/adapter.safetensors", "losses": f"{settings.folder}/loss.json"}
    return Done(kept.show(results / settings.folder), data, effort, [kept.folder])


def _train(
    settings: LoraTraining,
    tiles: dict[str, Tile],
    models: Models,
    results: Path,
    machine: Machine,
    kept: Bundle,
    effort: Effort,
) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.checkpoint import Checkpoint
    from azulejo.diffusion.lora.save import save_adapter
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
    steps_left = training.steps - len((checkpoint.load() or {}).get("losses", ()))
    with device_of(machine, effort) as device:
        backbone, examples = load_backbone(*models.backbone_paths()).place(device), as_examples(lessons, tiles, results)
        with effort.timing(2 * steps_left * training.tiles_per_step):
            factors, losses = train(backbone, examples, training, checkpoint, settings.half_precision)
    record: dict[str, Any] = {
        "stamp": stamp,
        "tiles": list(lessons),
        "designs": sorted({one.design for one in lessons.values()}),
    }
    record |= {"backbone": models.identities["backbone"], "training": training.model_dump(mode="json")}
    loss_curve = write_json(kept.folder / "loss.json", {"stamp": stamp, "losses": losses})
    kept.seal([*save_adapter(factors, kept.folder, record), loss_curve])
    checkpoint.path.unlink(missing_ok=True)
