"""Train one LoRA, unless the store has an adapter of the same tiles and settings."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from azulejo.diffusion.lora.settings import Training
from azulejo.errors import InputError
from azulejo.files.weights import LORA
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.tile import read_tiles
from azulejo.steps.training import Save, Tiles, TrainingRun, WeightsTraining, foresee
from azulejo.strict import Strict

if TYPE_CHECKING:
    from azulejo.diffusion.lora.examples import Example


class LoraExample(Strict):
    caption: str
    design: str
    label: str
    motif: str


class LoraTraining(WeightsTraining):
    kind = LORA
    training: Training
    examples: dict[str, LoraExample]


def run(settings: LoraTraining, work: Workspace, tiles: list[Path]) -> Done:
    training = TrainingRun(settings, work, read_tiles(tiles))
    if not training.examples:
        raise InputError(
            "every training tile was set aside as doubtful; give corners, for instance with `azulejo align`"
        )
    return training.finish(partial(_train, settings, work, training))


STEP = Step(
    "train_lora",
    run,
    LoraTraining,
    takes_gpu=True,
    model_memory="model_memory_mb",
    seconds_per_unit=None,
    when_outdated="are removed",
    foresee=foresee,
    prompts=lambda settings: {
        example.caption: f"The caption of '{name}'" for name, example in settings.examples.items()
    },
)


def for_the_trainer(examples: Mapping[str, LoraExample], tiles: Tiles, results: Path) -> list["Example"]:
    from azulejo.diffusion.lora.examples import Example

    return [
        Example(results / tiles[name].image, **example.model_dump(), group=tiles[name].group, size=tiles[name].size)
        for name, example in examples.items()
    ]


def _train(settings: LoraTraining, work: Workspace, training: TrainingRun) -> tuple[Save, list[float]]:
    from azulejo.diffusion.lora.save import Factors, save_adapter
    from azulejo.diffusion.lora.train import train
    from azulejo.diffusion.models import load_by_role
    from azulejo.steps.device import device_of

    def keep(factors: Factors, losses: list[float]) -> None:
        training.keep_on_the_way(partial(save_adapter, factors), losses)

    checkpoint, steps_left = training.checkpoint()
    examples = for_the_trainer(training.examples, training.tiles, work.results)
    options = (settings.half_precision, settings.until, keep, training.steps_to_keep)
    with device_of(work.machine, work.effort) as device:
        backbone = load_by_role(work.model_paths).place(device)
        with work.effort.timing(2 * steps_left * settings.training.tiles_per_step):
            factors, losses = train(backbone, examples, settings.training, checkpoint, *options)
    print(f"Trained {steps_left} steps on {len(examples)} tiles")
    return partial(save_adapter, factors), losses
