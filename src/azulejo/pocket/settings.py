"""How the pocket model is built, and how long each part trains. `config/README.md` explains each key."""

from typing import Annotated, Literal

from pydantic import Field

from azulejo.strict import Strict


class Recipe(Strict):
    schedule: Literal["cosine", "sd15"] = "cosine"
    circular_padding: bool = True
    widths: tuple[Annotated[int, Field(ge=8, multiple_of=8)], ...] = Field(
        default=(32, 64, 128), min_length=2, max_length=4
    )
    batch: int = Field(default=12, ge=1)
    bfloat16: bool = False


class Pretraining(Strict):
    recipe: Recipe = Recipe()
    pictures: int = Field(default=9000, ge=12)
    vae_steps: int = Field(default=2500, ge=1)
    text_steps: int = Field(default=700, ge=1)
    unet_steps: int = Field(default=5000, ge=1)
    controlnet_steps: int = Field(default=2500, ge=1)
    symmetric_steps: int = Field(default=36000, ge=1)
