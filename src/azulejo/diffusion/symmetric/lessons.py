"""Batches of tiles with exact symmetry, and the denoising loss on them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from azulejo.diffusion.symmetric.busyness import busyness
from azulejo.diffusion.symmetric.network import SymmetricUNet
from azulejo.diffusion.symmetric.symmetry import Symmetry, move_latents
from azulejo.geometry.square import GROUPS

# The logarithm of the noise level in training is normal, with this mean and deviation.
_LEVEL_MEAN, _LEVEL_DEVIATION = 0.8, 1.5
# How often a tile comes without its colours, and without its motif: a prompt may leave out either.
_UNSAID = 0.25
# How often the network must do without its view of the whole, so that this worse version of it can serve as a guide.
_SHORT_SIGHTED = 0.12
# An exact busyness would tell the network which tile it is looking at.
_BUSYNESS_JITTER = 0.1


@dataclass(frozen=True)
class View:
    """One picture to learn from, as latents (channel, row, column)."""

    latents: Tensor
    group: str
    colours: Sequence[str]
    motif: Sequence[str]
    # Words that are never left out.
    marks: Sequence[str] = ()
    # How often it is drawn, against the others.
    weight: float = 1


class Lessons:
    """A batch has tiles of one group and size, and as many latents in its windows as `quadrants` quadrants have."""

    def __init__(self, views: Sequence[View], network: SymmetricUNet, quadrants: int) -> None:
        self.network, self.quadrants = network, quadrants
        self.device = network.word_embeddings.device
        kinds: dict[tuple[str, int], list[View]] = defaultdict(list)
        for view in views:
            kinds[view.group, view.latents.shape[-1]].append(view)
        self.kinds = [(Symmetry(*kind, self.device), kinds[kind]) for kind in sorted(kinds)]
        self.weights = [np.array([view.weight for view in alike]) for _, alike in self.kinds]

    def loss(self, rng: np.random.Generator) -> Tensor:
        totals = np.array([weights.sum() for weights in self.weights])
        kind = rng.choice(len(totals), p=totals / totals.sum())
        symmetry, alike = self.kinds[kind]
        count = self.quadrants if symmetry.own else max(1, self.quadrants // 3)
        views = [alike[at] for at in rng.choice(len(alike), count, p=self.weights[kind] / totals[kind])]
        # These moves keep a tile in its group, and put another of its wedges in the first place.
        moves = GROUPS["d2_diag" if symmetry.group == "diag" else "d4"]
        tiles = torch.stack([move_latents(view.latents.float(), str(rng.choice(moves))) for view in views])
        words = [_some_words(view, rng) for view in views]
        source = torch.Generator().manual_seed(int(rng.integers(2**62)))
        # One level from each stretch of their distribution steadies a small batch.
        quantiles = (torch.arange(count) + rng.uniform(0.001, 0.999)) / count
        short_sighted = torch.from_numpy(rng.random(count) < _SHORT_SIGHTED)
        return denoising_loss(self.network, tiles.to(self.device), words, quantiles, symmetry, source, short_sighted)


def denoising_loss(
    network: SymmetricUNet,
    tiles: Tensor,
    words: Sequence[Sequence[str]],
    quantiles: Tensor,
    symmetry: Symmetry,
    source: torch.Generator,
    short_sighted: Tensor,
) -> Tensor:
    """The squared error of the network's own answer, which has the same scale at every noise level."""
    clean = symmetry.copy_wedge(tiles)
    levels = (_LEVEL_MEAN + _LEVEL_DEVIATION * torch.special.ndtri(quantiles)).exp().to(tiles.device)
    noise = symmetry.noise(torch.randn(clean.shape, generator=source).to(tiles.device))
    told = busyness(clean).cpu() + _BUSYNESS_JITTER * torch.randn(len(clean), generator=source)
    bags = network.bags(([symmetry.group, *some] for some in words), told)
    estimate = network(
        clean + levels[:, None, None, None] * noise, levels, bags, symmetry, short_sighted.to(tiles.device)
    )
    return ((1 + levels**-2) * (estimate - clean).square().mean((1, 2, 3))).mean()


def _some_words(view: View, rng: np.random.Generator) -> list[str]:
    said = [word for words in (view.colours, view.motif) if rng.random() > _UNSAID for word in words]
    return [*view.marks, *said]
