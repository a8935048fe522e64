"""Settings of LoRA training. `config/README.md` explains each key."""

from typing import Literal

from pydantic import Field

from azulejo.strict import Strict


class Training(Strict):
    steps: int = Field(default=1500, ge=1, le=1_000_000)
    tiles_per_step: int = Field(default=4, ge=1, le=1024)
    learning_rate: float = Field(default=1e-4, gt=0, le=0.1)
    rank: int = Field(default=16, ge=1, le=512)
    alpha: float = Field(default=16, gt=0)
    layers: tuple[Literal["self_attention", "cross_attention", "convolutions"], ...] = Field(
        default=("self_attention", "cross_attention"), min_length=1
    )
    palette_share: float = Field(default=0, ge=0, lt=1)
    palette_weight: float = Field(default=0, ge=0, le=100)
    keep_layout_from: int | None = Field(default=None, ge=0, le=999)
    label_captions: float = Field(default=0, ge=0, le=1)
    caption_dropout: float = Field(default=0.1, ge=0, le=1)
    upright_motifs: tuple[str, ...] = ("figure", "landscape", "architecture", "emblem")
    lettered_motifs: tuple[str, ...] = ("sign",)
    seed: int = Field(default=0, ge=0, le=2**31)
