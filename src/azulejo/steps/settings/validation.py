"""Settings of the look at a training's checkpoints."""

from azulejo.diffusion.settings import Sampling
from azulejo.strict import Strict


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
