"""Train one LoRA, unless the store has an adapter of the same tiles and settings."""

from functools import partial
from pathlib import Path

from azulejo.errors import InputError
from azulejo.steps.contract import Done, Machine, Models
from azulejo.steps.settings.training import LoraTraining
from azulejo.steps.tile import Tile, read_tiles
from azulejo.steps.training import CHECKPOINT, StoredTraining


def run(
    settings: LoraTraining, tiles: list[Path], models: dict[str, Path], results: Path, code: str, machine: Machine
) -> Done:
    aligned, loaded = read_tiles(tiles), Models(settings.models, models)
    stored = StoredTraining(settings, aligned, loaded, results, code)
    if not stored.lessons:
        raise InputError(
            "every training tile was set aside as doubtful; give corners, for instance with `azulejo align`"
        )
    if not stored.bundle.intact():
        _train(settings, stored, aligned, loaded, machine)
    return stored.done()


def _train(
    settings: LoraTraining, stored: StoredTraining, tiles: dict[str, Tile], models: Models, machine: Machine
) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.checkpoint import Checkpoint
    from azulejo.diffusion.lora.save import Factors, save_adapter
    from azulejo.diffusion.lora.train import train
    from azulejo.diffusion.models import load_backbone
    from azulejo.steps.device import device_of
    from azulejo.steps.lessons import as_examples

    checkpoint, training = stored.checkpoint(machine), settings.training
    # Format 1 kept an unfinished training beside the finished one.
    if Checkpoint(earlier := stored.results / settings.folder / CHECKPOINT, checkpoint.key, 0).load():
        stored.bundle.folder.mkdir(parents=True, exist_ok=True)
        earlier.replace(checkpoint.path)
    steps_left = stored.steps_left(checkpoint)

    def keep(factors: Factors, losses: list[float]) -> None:
        stored.keep(partial(save_adapter, factors), losses)

    with device_of(machine, stored.effort) as device:
        backbone = load_backbone(*models.backbone_paths()).place(device)
        examples = as_examples(stored.lessons, tiles, stored.results)
        with stored.effort.timing(2 * steps_left * training.tiles_per_step):
            on_the_way = (keep, list(stored.on_the_way))
            keep(*train(backbone, examples, training, checkpoint, settings.half_precision, settings.until, *on_the_way))
    print(f"Trained {steps_left} steps on {len(stored.lessons)} tiles")
