"""Training the pretrained network further on a collection's tiles, and its loss on tiles that it never saw."""

from collections.abc import Callable, Sequence
from copy import deepcopy

import torch
from torch import nn

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.diffusion.precision import has_bfloat16
from azulejo.diffusion.symmetric.lessons import Lessons, denoising_loss
from azulejo.diffusion.symmetric.model import SymmetricModel, network_group, prepared
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.diffusion.symmetric.symmetry import Symmetry
from azulejo.diffusion.symmetric.views import MARKS, TrainingTile, views_of
from azulejo.diffusion.symmetric.words import words_in
from azulejo.palette import colours_of

# The share of the training, from its start, whose weights make the guide.
_GUIDE_SHARE = 1 / 8
_VALIDATION_LEVELS = 16


def fine_tune(
    model: SymmetricModel,
    tiles: Sequence[TrainingTile],
    side: int,
    settings: FineTuning,
    checkpoint: Checkpoint,
    half_precision: bool = True,
    until: int | None = None,
    after_step: Callable[[list[float]], None] | None = None,
) -> list[float]:
    """Train the model's network in place, give it a guide, and return the loss of each step."""
    model.designs = len({tile.design for tile in tiles})
    network, steps = model.network, settings.steps_for(model.designs, side)
    network.learn_words([*MARKS, *(word for tile in tiles for word in words_in(tile.motif))])
    model.guide = deepcopy(network).requires_grad_(False)
    lessons = Lessons(list(views_of(tiles, model, side, steps, settings.seed)), network, settings.tiles_per_step)

    def update_guide(losses: list[float]) -> None:
        """It is a running mean of the early weights: those of any one step would tint every tile."""
        if len(losses) <= _GUIDE_SHARE * steps:
            for mean, weight in zip(model.guide.parameters(), network.parameters(), strict=True):
                mean.lerp_(weight.detach(), 2 / (len(losses) + 1))
        if after_step:
            after_step(losses)

    return fit(
        nn.ModuleList([network, model.guide]),
        lambda rng, _: lessons.loss(rng),
        steps,
        settings.learning_rate,
        checkpoint,
        half_precision and has_bfloat16(model.device),
        settings.seed,
        until,
        update_guide,
    )


class ValidationTiles:
    """Prepared once, for every checkpoint."""

    def __init__(self, tiles: Sequence[TrainingTile], side: int) -> None:
        self.tiles = [(prepared(tile.read(), tile.group, side), tile) for tile in tiles]

    @torch.inference_mode()
    def loss(self, model: SymmetricModel) -> float:
        """The loss of training, at evenly spread noise levels and with fixed noise."""
        source, losses = torch.Generator().manual_seed(0), []
        quantiles = (torch.arange(_VALIDATION_LEVELS) + 0.5) / _VALIDATION_LEVELS
        never = torch.zeros(_VALIDATION_LEVELS, dtype=torch.bool)
        for picture, tile in self.tiles:
            latents = model.encode(picture).expand(_VALIDATION_LEVELS, -1, -1, -1)
            symmetry = Symmetry(network_group(tile.group), latents.shape[-1], model.device)
            words = [[*colours_of(picture), *words_in(tile.motif)]] * _VALIDATION_LEVELS
            losses.append(denoising_loss(model.network, latents, words, quantiles, symmetry, source, never))
        return float(torch.stack(losses).mean())
