"""Settings of the style space and the checks. `config/README.md` explains each key."""

from typing import Literal, Self

from pydantic import Field, model_validator

from azulejo.strict import Strict

# With this many references, a pooled test finds an effect of two standard deviations four times in five.
MIN_REFERENCES = 8


def names_motif(prompt: str) -> bool:
    """Whether a prompt follows its design's motif, as a fair style gap needs."""
    return "{motif}" in prompt or "{caption}" in prompt


class OwnMeasure(Strict):
    function: str = Field(pattern=r"^.+\.py:\w+$")
    label: str = ""
    unit: str = ""
    better: Literal["higher", "lower", ""] = ""
    minimum: float | None = None
    maximum: float | None = None


class Weights(Strict):
    texture: float = Field(default=1, ge=0)
    color: float = Field(default=1, ge=0)
    semantic: float = Field(default=1, ge=0)

    @model_validator(mode="after")
    def _not_all_zero(self) -> Self:
        if not self.texture + self.color + self.semantic:
            raise ValueError("at least one weight must be above 0")
        return self


class FailureRules(Strict):
    diagonal_drift: float = Field(default=0.62, ge=-1, le=1)
    seam_break: float = Field(default=3, gt=0)
    wallpaper_repetition: float = Field(default=0.6, ge=0, le=1)
    over_smoothing: float = Field(default=0.5, ge=0)
    off_palette: float = Field(default=1.4, gt=0)
