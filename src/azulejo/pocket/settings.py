"""How long each part of the pocket model trains. `config/README.md` explains each key."""

from pydantic import Field

from azulejo.strict import Strict


class Pretraining(Strict):
    pictures: int = Field(default=9000, ge=12)
    vae_steps: int = Field(default=2500, ge=1)
    text_steps: int = Field(default=700, ge=1)
    unet_steps: int = Field(default=5000, ge=1)
    controlnet_steps: int = Field(default=500, ge=1)
