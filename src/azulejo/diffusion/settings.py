"""Settings of the sampler. `config/README.md` explains each key."""

import math
from typing import Annotated, Literal

from pydantic import Field

from azulejo.strict import Strict

Task = Literal["img2img", "text2img"]
Hint = Literal["tile", "canny", "lineart"]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=4)]
# Of images, unless the user asks for more.
LARGEST_BATCH = 64


class Sampling(Strict):
    scheduler: Literal["ddim", "dpm"] = "ddim"
    steps: int = Field(default=20, ge=1, le=1000)
    guidance: float = Field(default=7.5, ge=1, le=30)
    negative_prompt: str = ""

    def steps_at(self, strength: float | None) -> int:
        """How many steps run; the margin keeps 50 x 0.58 from rounding down to 28."""
        return self.steps if strength is None else math.floor(self.steps * strength + 1e-9)

    def cost_at(self, strength: float | None) -> int:
        """An image's work in steps, for estimates: those that run, and four more for decoding."""
        return self.steps_at(strength) + 4


class Shrink(Strict):
    factor: float = Field(default=2, gt=1, le=4)
    depth: int = Field(default=1, ge=1, le=3)
    share: float = Field(default=0.35, gt=0, le=1)
    from_timestep: int | None = Field(default=None, ge=0, le=999)

    def acts(self, step: int, steps: int, timestep: int) -> bool:
        if self.from_timestep is not None:
            return timestep >= self.from_timestep
        return step < self.share * steps - 1e-9


class Control(Strict):
    hint: Hint
    scale: float = Field(default=1, gt=0, le=4)
    tasks: tuple[Task, ...] = ("img2img", "text2img")


class Structure(Strict):
    edges: Weight = 0.02
    layout: Share = 0.25
    detail: Weight = 0.1
    seams: Share = 0.8
    symmetric_noise: bool = True
    projection: Share = 1
    padding: Share = 0.75
    registration: bool = True
    exact: bool = True


class Guides(Strict):
    """What steers the UNet besides its prompt and its LoRA."""

    shrink: Shrink | None = None
    control: tuple[Control, ...] = ()
    structure: Structure | None = None


def with_trigger(trigger: str, prompt: str) -> str:
    return f"{trigger}, {prompt}" if trigger else prompt
