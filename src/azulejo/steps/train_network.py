"""Fine-tune the symmetric UNet, unless the store has a network of the same tiles and settings."""

from functools import partial
from pathlib import Path
from typing import Any

from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.errors import InputError
from azulejo.files.png import read_png
from azulejo.files.weights import NETWORK
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.tile import read_tiles
from azulejo.steps.training import Save, Tiles, TrainingRun, WeightsTraining, designs_of, foresee
from azulejo.strict import Strict

_NAMED_TILES = 5


class NetworkExample(Strict):
    """A network measures a tile's colours itself, so a new caption does not train it again."""

    design: str
    # Empty if it is not known.
    motif: str


class NetworkTraining(WeightsTraining):
    kind = NETWORK
    # Its name in the config.
    network: str
    training: FineTuning
    examples: dict[str, NetworkExample]
    # In pixels. It follows from the size of the tiles, whose pictures are in the store's key.
    side: int

    @property
    def load(self) -> int:
        """Its work at most, in tiles seen."""
        return (self.until or self._steps_for(self.examples)) * self.training.tiles_per_step

    def usable(self, tiles: Tiles) -> dict[str, Any]:
        found = super().usable(tiles)
        return {name: found[name] for name in found if not why_not_served(tiles[name].group, tiles[name].size)}

    def steps_on(self, tiles: Tiles) -> int:
        return self._steps_for(self.usable(tiles))

    def _steps_for(self, examples: dict[str, NetworkExample]) -> int:
        return self.training.steps_for(len(designs_of(examples)), self.side)


def run(settings: NetworkTraining, work: Workspace, tiles: list[Path]) -> Done:
    training = TrainingRun(settings, work, read_tiles(tiles))
    if settings.until and settings.until > training.steps:
        raise InputError(
            f"a method asks for checkpoint {settings.until}, but on these {len(training.designs)} designs the"
            f" network trains for only {training.steps} steps; name an earlier one, or raise training.steps_per_design"
        )
    data = {"steps": training.steps, "tiles": len(training.examples), "remarks": _left_out(settings, training)}
    return training.finish(partial(_train, settings, work, training), **data)


STEP = Step(
    "train_network",
    run,
    NetworkTraining,
    unkeyed=("network",),
    takes_gpu=True,
    model_memory="model_memory_mb",
    seconds_per_unit=0.016,
    when_outdated="are removed",
    foresee=foresee,
)


def _left_out(settings: NetworkTraining, training: TrainingRun) -> list[str]:
    """A sentence on the training tiles that the network cannot learn from, if there are any."""
    network, tiles = f"The network '{settings.network}'", training.tiles
    if not training.examples:
        return [
            f"{network} is not fine-tuned, as no training tile is square with central or diagonal symmetry. It draws"
            " the painted ornament that it was pretrained on."
        ]
    reasons = [
        f"{name} {reason}"
        for name in sorted(settings.examples)
        if not tiles[name].set_aside and (reason := why_not_served(tiles[name].group, tiles[name].size))
    ]
    if not reasons:
        return []
    more = f"; and {len(reasons) - _NAMED_TILES} more" if len(reasons) > _NAMED_TILES else ""
    return [
        f"{network} learnt from {len(training.examples)} training tiles, and left out {len(reasons)} that it cannot"
        f" serve: {'; '.join(reasons[:_NAMED_TILES])}{more}."
    ]


def _train(settings: NetworkTraining, work: Workspace, training: TrainingRun) -> tuple[Save, list[float]]:
    from azulejo.diffusion.symmetric.fine_tuning import fine_tune
    from azulejo.diffusion.symmetric.model import SymmetricModel, load_model
    from azulejo.diffusion.symmetric.views import TrainingTile
    from azulejo.steps.device import device_of

    def keep(model: SymmetricModel, losses: list[float]) -> None:
        training.keep_on_the_way(model.save, losses)

    checkpoint, steps_left = training.checkpoint()
    examples = []
    for name, example in training.examples.items():
        tile = training.tiles[name]
        examples.append(
            TrainingTile(partial(read_png, work.results / tile.image), tile.group, example.design, example.motif)
        )
    with device_of(work.machine, work.effort) as device:
        model = load_model(work.model_paths[NETWORK.model_role], None, device)
        losses: list[float] = []
        if examples:
            with work.effort.timing(steps_left * settings.training.tiles_per_step):
                options = (settings.half_precision, settings.until, keep, training.steps_to_keep)
                model, losses = fine_tune(model, examples, settings.side, settings.training, checkpoint, *options)
    print(f"Trained {steps_left} steps on {len(examples)} tiles")
    return model.save, losses
