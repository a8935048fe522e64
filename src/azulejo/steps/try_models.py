"""Try every model and method briefly, so that a long run neither fails nor draws nonsense."""

from pathlib import Path
from typing import Any

from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.settings import Guides, Sampling, Task
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.samples import WeightsInUse
from azulejo.steps.train_lora import LoraExample
from azulejo.strict import Strict


class TriedMethod(Strict):
    name: str
    task: Task
    guides: Guides
    lora: str | None
    scale: float


class TriedReference(Strict):
    caption: str
    laying: str


class TriedNetwork(Strict):
    training: FineTuning
    sampling: Sampling
    # The hash of the pretrained model.
    model: str


class Smoke(Strict):
    methods: list[TriedMethod]
    references: dict[str, TriedReference]
    strengths: dict[Task, float | None]
    loras: dict[str, WeightsInUse]
    # A few training tiles of each LoRA that is not pinned.
    examples: dict[str, dict[str, LoraExample]]
    training: dict[str, Training]
    networks: dict[str, TriedNetwork]
    sampling: Sampling
    largest_batch: int
    seconds_per_step: float
    model_memory_mb: int
    encoder_memory_mb: int
    models: dict[str, str]
    # The trial says nothing of another device or partition, so these make it stale.
    machines: dict[str, Any]


def run(
    settings: Smoke,
    work: Workspace,
    tiles: list[Path],
    embedding: Path,
    pinned: dict[str, Path],
    networks: dict[str, Path],
) -> Done:
    """`embedding` is the manifest of the real job that embedded the tiles, under that job's own resources."""
    from azulejo.steps.trial import try_all

    return try_all(settings, work, tiles, embedding, pinned, networks)


STEP = Step(
    "try_models",
    run,
    Smoke,
    takes_gpu=True,
    model_memory="model_memory_mb",
    seconds_per_unit=None,
    when_outdated="stay",
)
