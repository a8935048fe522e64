"""Settings of the smoke trial."""

from typing import Any

from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.settings import Guides, Sampling, Task
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.steps.settings.drawing import LoraInUse
from azulejo.steps.settings.training import Lesson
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
    loras: dict[str, LoraInUse]
    # A few training tiles of each LoRA that is not pinned.
    examples: dict[str, dict[str, Lesson]]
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
