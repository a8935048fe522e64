"""Turning and mirroring latents.

Moving a picture also mixes its latent channels. That mixing is fitted here as one affine map per move, and the fit
says whether the VAE commutes with the move at all. SD's does not: the map misses a third or more of the variance.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from azulejo.diffusion.models import Backbone
from azulejo.diffusion.tensors import to_signed
from azulejo.files.png import Picture
from azulejo.geometry.laying import Module, surround
from azulejo.geometry.square import GROUPS, move

_PROBE_SIDE = 128
# A mean over moved latents loses what the maps miss, at every step. This share is still invisible after twenty.
_MOST_MISSED = 1e-3


class _Map(NamedTuple):
    mixing: Tensor
    offset: Tensor
    # The rotation nearest to the mixing.
    rotation: Tensor
    # The share of the moved latents' variance that the map does not explain.
    missed: float


def move_grid(batch: Tensor, name: str) -> Tensor:
    """Rearrange the positions of (..., row, column), leaving the channels as they are."""
    return _gather(batch, _moved_indices(*batch.shape[-2:], name, batch.device))


def surround_grid(batch: Tensor, block: Module, margin: int) -> Tensor:
    """Pad with the positions of the true neighbours, leaving the channels as they are."""
    return _gather(batch, _surround_indices(*batch.shape[-2:], block, margin, batch.device))


class LatentMoves:
    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.fitted: dict[str, _Map] = {}
        self.probe: Tensor | None = None

    def commute(self, names: Iterable[str]) -> bool:
        """Whether these moves can be done on this VAE's latents. The other methods are wrong where they cannot."""
        return all(self._map(name).missed < _MOST_MISSED for name in names if name != "identity")

    def move(self, latents: Tensor, name: str) -> Tensor:
        """The latents of the moved picture."""
        if name == "identity":
            return latents
        mixing, offset, *_ = self._map(name)
        return _mix(move_grid(latents, name), mixing) + offset[:, None, None]

    def symmetrise(self, latents: Tensor, group: str) -> Tensor:
        return torch.stack([self.move(latents, name) for name in GROUPS[group]]).mean(0)

    def symmetrise_noise(self, noise: Tensor, group: str) -> Tensor:
        """Noise with the group's symmetry that still has unit variance."""
        own = _moved_indices(*noise.shape[-2:], "identity", noise.device)
        total, fixing = noise, torch.ones_like(own)
        for name in GROUPS[group][1:]:
            total = total + _mix(move_grid(noise, name), self._map(name).rotation)
            fixing = fixing + (_moved_indices(*noise.shape[-2:], name, noise.device) == own)
        return total / (len(GROUPS[group]) * fixing).sqrt()

    def surround(self, latents: Tensor, block: Module, margin: int) -> Tensor:
        """The latents with a margin of their true neighbours on the wall."""
        wall = torch.cat([torch.cat([self.move(latents, name) for name in row], dim=3) for row in block], dim=2)
        height, width = latents.shape[2:]
        return wall.roll((margin, margin), (2, 3)).tile(2, 2)[..., : height + 2 * margin, : width + 2 * margin]

    def _map(self, name: str) -> _Map:
        if name not in self.fitted:
            if self.probe is None:
                self.probe = self._encode_probe("identity")
            before = torch.nn.functional.pad(_as_rows(move_grid(self.probe, name)), (0, 1), value=1)
            after = _as_rows(self._encode_probe(name))
            solution = torch.linalg.lstsq(before, after, driver="gelsd").solution
            left, _, right = torch.linalg.svd(solution[:-1])
            mixing, offset, rotation = (
                part.float().to(self.backbone.device) for part in (solution[:-1], solution[-1], left @ right)
            )
            missed = float((before @ solution - after).square().mean() / after.var(0).mean())
            self.fitted[name] = _Map(mixing, offset, rotation, missed)
        return self.fitted[name]

    def _encode_probe(self, name: str) -> Tensor:
        return self.backbone.encode(to_signed(move(_probe(), name)[None]))[0]


def _probe() -> Picture:
    """Strokes in every direction and colour."""
    rng = np.random.default_rng(0)
    picture = np.full((_PROBE_SIDE, _PROBE_SIDE, 3), 220, np.uint8)
    for radius in np.linspace(40, 4, 70).astype(int):
        centre, colour = rng.integers(_PROBE_SIDE, size=2).tolist(), rng.integers(256, size=3).tolist()
        cv2.circle(picture, centre, int(radius), colour, int(rng.choice([-1, 2, 4])), cv2.LINE_AA)
    return picture


def _as_rows(latents: Tensor) -> Tensor:
    return latents.permute(0, 2, 3, 1).flatten(0, 2).cpu().double()


def _mix(latents: Tensor, mixing: Tensor) -> Tensor:
    return torch.einsum("nchw,cd->ndhw", latents, mixing)


def _gather(batch: Tensor, indices: Tensor) -> Tensor:
    pixels = batch.permute(0, 2, 3, 1).flatten(1, 2).index_select(1, indices.flatten())
    return pixels.unflatten(1, indices.shape).permute(0, 3, 1, 2)


@cache
def _moved_indices(height: int, width: int, name: str, device: torch.device) -> Tensor:
    return torch.tensor(move(np.arange(height * width).reshape(height, width), name).copy(), device=device)


@cache
def _surround_indices(height: int, width: int, block: Module, margin: int, device: torch.device) -> Tensor:
    return torch.tensor(surround(np.arange(height * width).reshape(height, width), block, margin), device=device)
