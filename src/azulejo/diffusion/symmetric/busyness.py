"""How busy a tile is with fine strokes. The network is told, as it would else guess that from the noise's own energy,
and draw a blur or a maze wherever the guess is a little off.
"""

import math

import torch
from torch import Tensor

from azulejo.diffusion.symmetric.groups import LARGEST_SIDE

# The word whose embedding is scaled by the busyness.
BUSY = "<busy>"
# How much busier the painted corpus measures at half the side.
_PER_HALVING = 0.41
# Samples come out calmer than they are asked to be, so they are asked for the busier half of a collection.
_ASKED_QUANTILES = torch.linspace(0.5, 0.95, 8)


def busyness(latents: Tensor) -> Tensor:
    """Of (tile, channel, row, column): the logarithm of the mean squared step between neighbouring plain latents."""
    plain = latents[:, :4].float()
    return (plain.diff(dim=2).square().mean((1, 2, 3)) + plain.diff(dim=3).square().mean((1, 2, 3)) + 0.01).log()


def usual_busyness(latents: list[Tensor], side: int) -> list[float]:
    """The values among which drawing chooses for tiles like these, as they would be at the largest side."""
    measured = torch.cat([busyness(tile[None]) for tile in latents]).cpu()
    return [round(value - offset_at(side), 3) for value in measured.quantile(_ASKED_QUANTILES).tolist()]


def offset_at(side: int) -> float:
    return _PER_HALVING * math.log2(LARGEST_SIDE / side)
