"""Training the pretrained network further on a collection's tiles, and its loss on tiles that it never saw."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from dataclasses import replace

import torch
from torch import nn

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.diffusion.precision import has_bfloat16
from azulejo.diffusion.symmetric.busyness import BUSY, usual_busyness
from azulejo.diffusion.symmetric.lessons import Lessons, denoising_loss
from azulejo.diffusion.symmetric.model import SymmetricModel, network_group, prepared
from azulejo.diffusion.symmetric.network import SymmetricUNet
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.diffusion.symmetric.symmetry import Symmetry
from azulejo.diffusion.symmetric.views import MARKS, TrainingTile, views_of
from azulejo.diffusion.symmetric.words import BLOCK, words_in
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
    keep: Callable[[SymmetricModel, list[float]], None] | None = None,
    kept_steps: Collection[int] = (),
) -> tuple[SymmetricModel, list[float]]:
    """The fine-tuned model, with a guide, and the loss of each step. `model` stays as it is.

    It stops after step `until`, and hands the same to `keep` after each of the `kept_steps`.
    """
    designs, start = len({tile.design for tile in tiles}), deepcopy(model.network)
    steps, share = settings.steps_for(designs, side), settings.share_kept(designs)
    start.learn_words([BUSY, *MARKS, *(word for tile in tiles for word in words_in(tile.motif))])
    network, guide = deepcopy(start), deepcopy(start).requires_grad_(False)
    views = list(views_of(tiles, model, side, steps, settings.seed))
    network.usual_busyness = usual_busyness([view.latents for view in views if set(view.marks) <= {BLOCK}], side)
    lessons = Lessons(views, network, settings.tiles_per_step)

    def result() -> SymmetricModel:
        return replace(model, network=_between(start, network, share), guide=_between(start, guide, share))

    def after_step(losses: list[float]) -> None:
        """The guide is a running mean of the early weights: those of any one step would tint every tile."""
        if len(losses) <= _GUIDE_SHARE * steps:
            for mean, weight in zip(guide.parameters(), network.parameters(), strict=True):
                mean.lerp_(weight.detach(), 2 / (len(losses) + 1))
        if keep and len(losses) in kept_steps:
            keep(result(), losses)

    losses = fit(
        nn.ModuleList([network, guide]),
        lambda rng, _: lessons.loss(rng),
        steps,
        settings.learning_rate,
        checkpoint,
        half_precision and has_bfloat16(model.device),
        settings.seed,
        until,
        after_step,
    )
    return result(), losses


@torch.no_grad()
def _between(start: SymmetricUNet, end: SymmetricUNet, share: float) -> SymmetricUNet:
    """The network that lies this share of the way from one to the other (Wortsman et al. 2022)."""
    network = deepcopy(start)
    for weight, trained in zip(network.parameters(), end.parameters(), strict=True):
        weight.lerp_(trained, share)
    network.usual_busyness = torch.tensor(start.usual_busyness).lerp(torch.tensor(end.usual_busyness), share).tolist()
    return network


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
