"""Convolutions that commute with the symmetries of the square (Cohen and Welling 2016)."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn.utils import parametrize

from azulejo.geometry.square import MOVES, matrix, move

# How the channels of a layer mix under each move: (move, channel, channel).
Representation = NDArray[np.float64]


def scalars(count: int) -> Representation:
    return np.stack([np.eye(count)] * len(MOVES))


def vector() -> Representation:
    return np.stack([matrix(name) for name in MOVES])


def joined(*parts: Representation) -> Representation:
    return np.stack([block_diag(*blocks) for blocks in zip(*parts, strict=True)])


def oriented(width: int) -> Representation:
    """Channels that the moves permute, so that any activation function commutes with them too."""
    eights, rest = width // 16, width % 4
    fours = [_permuting((1, number % 2)) for number in range((width - 8 * eights) // 4)]
    return joined(*[_permuting((2, 1))] * eights, *fours, scalars(rest))


def constrain(layer: nn.Conv2d, inputs: Representation, outputs: Representation) -> None:
    """Keep the layer equivariant while it trains."""
    # A stride of 2 is symmetric only over the 2x2 pixels that it replaces.
    side = 2 if layer.stride[0] == 2 else layer.kernel_size[0]
    parametrize.register_parametrization(layer, "weight", _SymmetricKernel(inputs, outputs, side))
    parametrize.register_parametrization(layer, "bias", _SymmetricBias(outputs))


def release(layer: nn.Conv2d) -> None:
    for name in ("weight", "bias"):
        parametrize.remove_parametrizations(layer, name)


def _permuting(point: tuple[int, int]) -> Representation:
    orbit = np.unique(vector() @ point, axis=0)
    return np.stack([(orbit[:, None] == (orbit @ turn.T)[None]).all(2) for turn in vector()]).astype(float)


class _SymmetricKernel(nn.Module):
    def __init__(self, inputs: Representation, outputs: Representation, side: int) -> None:
        super().__init__()
        self.side = side
        taps = np.arange(side * side).reshape(side, side)
        sources, signs = [], []
        for name, into, out in zip(MOVES, inputs, outputs, strict=True):
            channels = np.abs(out).argmax(1)[:, None] * len(into) + np.abs(into).argmax(1)
            sources.append(channels[..., None, None] * side * side + move(taps, name))
            signs.append(np.outer(out.sum(1), into.sum(1))[..., None, None])
        self.sources = torch.from_numpy(np.stack(sources))
        self.signs = torch.from_numpy(np.stack(signs)).float()

    def forward(self, weight: Tensor) -> Tensor:
        used = weight[..., : self.side, : self.side].flatten()
        averaged = (used.index_select(0, self.sources.flatten()).view(self.sources.shape) * self.signs).mean(0)
        unused = weight.shape[-1] - self.side
        return nn.functional.pad(averaged, (0, unused, 0, unused))


class _SymmetricBias(nn.Module):
    def __init__(self, outputs: Representation) -> None:
        super().__init__()
        self.average = torch.from_numpy(outputs.mean(0)).float()

    def forward(self, bias: Tensor) -> Tensor:
        return self.average @ bias
