"""Fine-tune the symmetric UNet, unless the store has a network of the same tiles and settings."""

from functools import partial
from pathlib import Path
from typing import Any

from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.errors import InputError
from azulejo.files.png import read_png
from azulejo.steps.contract import Done, Machine, Models
from azulejo.steps.settings.training import NetworkTraining
from azulejo.steps.tile import Tile, read_tiles
from azulejo.steps.training import StoredTraining

_NAMED_TILES = 5


def run(
    settings: NetworkTraining, tiles: list[Path], models: dict[str, Path], results: Path, code: str, machine: Machine
) -> Done:
    aligned, loaded = read_tiles(tiles), Models(settings.models, models)
    stored = StoredTraining(settings, aligned, loaded, results, code)
    if settings.until and settings.until > stored.steps:
        raise InputError(
            f"a method asks for checkpoint {settings.until}, but on these {len(stored.record['designs'])} designs the"
            f" network trains for only {stored.steps} steps; name an earlier one, or raise training.steps_per_design"
        )
    if not stored.bundle.intact():
        _train(settings, stored, aligned, loaded, machine)
    remark = _left_out(settings, stored, aligned)
    return stored.done(steps=stored.steps, tiles=len(stored.lessons), remarks=[remark] if remark else [])


def _left_out(settings: NetworkTraining, stored: StoredTraining, tiles: dict[str, Tile]) -> str:
    """A sentence on the training tiles that the network cannot learn from; empty if there are none."""
    network = f"The network '{settings.folder.split('/')[1]}'"
    if not stored.lessons:
        return (
            f"{network} is not fine-tuned, as no training tile is square with central or diagonal symmetry. It draws"
            " the painted ornament that it was pretrained on."
        )
    reasons = [
        f"{name} {reason}"
        for name in sorted(settings.examples)
        if not tiles[name].set_aside and (reason := why_not_served(tiles[name].group, tiles[name].size))
    ]
    if not reasons:
        return ""
    more = f"; and {len(reasons) - _NAMED_TILES} more" if len(reasons) > _NAMED_TILES else ""
    return (
        f"{network} learnt from {len(stored.lessons)} training tiles, and left out {len(reasons)} that it cannot"
        f" serve: {'; '.join(reasons[:_NAMED_TILES])}{more}."
    )


def _train(
    settings: NetworkTraining, stored: StoredTraining, tiles: dict[str, Tile], models: Models, machine: Machine
) -> None:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.diffusion.symmetric.fine_tuning import fine_tune
    from azulejo.diffusion.symmetric.model import load_model
    from azulejo.diffusion.symmetric.views import TrainingTile
    from azulejo.diffusion.symmetric.weights import save_networks
    from azulejo.steps.device import device_of

    checkpoint = stored.checkpoint(machine)
    steps_left = stored.steps_left(checkpoint)
    examples = [
        TrainingTile(partial(read_png, stored.results / tiles[name].image), tiles[name].group, one.design, one.motif)
        for name, one in stored.lessons.items()
    ]

    def save(folder: Path, record: dict[str, Any]) -> list[Path]:
        return [save_networks(model.network, model.guide, folder / settings.kind.files[0], record)]

    def after_step(losses: list[float]) -> None:
        if len(losses) in stored.on_the_way:
            stored.keep(save, losses)

    with device_of(machine, stored.effort) as device:
        model, losses = load_model(models.paths["symmetric"], None, device), []
        if examples:
            with stored.effort.timing(steps_left * settings.training.tiles_per_step):
                options = (settings.half_precision, settings.until, after_step)
                losses = fine_tune(model, examples, settings.side, settings.training, checkpoint, *options)
        stored.keep(save, losses)
    print(f"Trained {steps_left} steps on {len(examples)} tiles")
