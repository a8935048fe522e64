"""Settings of one part of the pocket model."""

from typing import Literal

from pydantic import Field

from azulejo.pocket.settings import Recipe
from azulejo.strict import Strict


class PocketPart(Strict):
    part: Literal["corpus", "vae", "text", "latents", "unet", "controlnet", "ornament", "symmetric"]
    amount: int
    folder: str
    recipe: Recipe = Field(default=Recipe(), exclude_if=lambda recipe: recipe == Recipe())
    models: dict[str, str] = Field(default={}, exclude_if=lambda models: not models)
