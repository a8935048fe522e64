"""Training tiles, the moves that suit each, and their cached latents."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.tensors import to_signed
from azulejo.files.png import read_png
from azulejo.geometry.square import GROUPS, class_of, move


@dataclass(frozen=True)
class Example:
    path: Path
    caption: str
    design: str
    motif: str
    group: str
    size: tuple[int, int]
    # What the labels alone say, without the words that describe the style.
    label: str = ""


def suitable_moves(example: Example, training: Training) -> tuple[str, ...]:
    """Lettering is never mirrored, pictures stay upright, and a diagonal tile keeps its axis."""
    words = {*example.motif.replace(",", " ").split(), *example.caption.lower().replace(",", " ").split()}
    if words & {*training.lettered_motifs, "lettering", "letters"} or (example.motif, example.group) == (
        "unknown",
        "none",
    ):
        return GROUPS["none"]
    if example.group in ("diag", "antidiag"):
        return GROUPS["d2_diag"]
    if example.motif in training.upright_motifs or "rot180" not in GROUPS[example.group]:
        return GROUPS["flip_h"]
    return GROUPS["d4" if example.size[0] == example.size[1] else "d2"]


class Examples:
    """Draws batches of one size, in which each design is equally likely however many copies it has."""

    def __init__(self, examples: list[Example], backbone: Backbone, training: Training) -> None:
        self.examples, self.backbone, self.training = examples, backbone, training
        copies = Counter(example.design for example in examples)
        self.weights = np.array([1 / copies[example.design] for example in examples])
        self.sizes = np.array([example.size for example in examples])
        # Filled as tiles are drawn, as a large collection has more views than training has steps.
        self.posterior = cache(self._posterior)
        self.embedding = cache(lambda caption: backbone.embed([caption]).cpu())

    def draw(self, rng: np.random.Generator, source: torch.Generator) -> tuple[Tensor, Tensor]:
        """Latents and embedded captions, on the CPU."""
        first = rng.choice(len(self.examples), p=self.weights / self.weights.sum())
        weights = self.weights * (self.sizes == self.sizes[first]).all(axis=1)
        latents, captions = [], []
        for index in rng.choice(len(weights), self.training.tiles_per_step, p=weights / weights.sum()):
            example = self.examples[index]
            mean, deviation = self.posterior(example.path, str(rng.choice(suitable_moves(example, self.training))))
            latents.append(mean + deviation * torch.randn(mean.shape, generator=source))
            # Any tile's label will do: the style is then tied to the adapter, and not to the words for it.
            other = self.examples[rng.integers(len(self.examples))]
            label = f"{other.label}, {class_of(other.group).replace('none', 'no')} symmetry"
            caption = label if rng.random() < self.training.label_captions else example.caption
            captions.append(self.embedding("" if rng.random() < self.training.caption_dropout else caption))
        return torch.cat(latents), torch.cat(captions)

    def _posterior(self, path: Path, name: str) -> list[Tensor]:
        return [part.cpu() for part in self.backbone.encode(to_signed(move(read_png(path), name)[None]))]
