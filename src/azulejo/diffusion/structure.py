"""The priors of a tile, built into sampling: its symmetry group, and its neighbours on the wall."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from azulejo.diffusion.folding import fold
from azulejo.diffusion.latent_moves import LatentMoves, move_grid, surround_grid
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.settings import Structure
from azulejo.diffusion.unet import Stages
from azulejo.geometry.laying import closed_by_symmetry, module
from azulejo.geometry.square import GROUPS

# Latents of the neighbours that the VAE and the hints get to see.
MARGIN = 4
# Symmetric noise splits into broad waves and grain at this sigma, as a share of the side. The waves lose
# `_DAMPING` for each doubling of the group. All three were tuned on the pocket model.
_BROAD, _DAMPING, _GRAIN = 0.02, 0.3, 1.15
_LEVELS = (1.7, 0.9, 0.4)
_FEATHER, _LAST_FEATHER = 0.5, 0.25


class Priors(Stages):
    def __init__(self, settings: Structure, backbone: Backbone, group: str, laying: str) -> None:
        self.settings = settings
        self.backbone = backbone
        self.group = group
        self.moves = LatentMoves(backbone)
        self.block = None if laying == "none" else module(laying, group)
        self.margin = MARGIN if self.block and settings.padding else 0
        laid = chain.from_iterable(self.block) if self.block and self.margin else ()
        self.in_latents = self.moves.commute([*GROUPS[group], *laid])
        if not self.in_latents and self.block:
            self.margin = 0 if closed_by_symmetry(self.block, group) else self.margin // 2
        self.neighbours: Tensor | None = None
        # The reference's latents in img2img, and else the latest estimate of the result.
        self.reference: Tensor | None = None
        self.estimate: Tensor | None = None

    def encoder(self, features: Tensor) -> Tensor:
        """Edges enter beside the noisy latents, through the same first convolution."""
        source = self.estimate if self.reference is None else self.reference
        if source is None or not self.settings.edges:
            return features
        entry = self.backbone.unet.conv_in
        edges = entry(self._high_pass(source).to(features.dtype)) - entry.bias[:, None, None]
        return features.add(edges, alpha=self.settings.edges)

    def middle(self, features: Tensor) -> Tensor:
        """The coarsest features are drawn towards their mean over the places that the group maps together."""
        if self.group == "none" or not self.settings.layout:
            return features
        return features.lerp(
            torch.stack([move_grid(features, name) for name in GROUPS[self.group]]).mean(0), self.settings.layout
        )

    def decoder(self, features: Tensor) -> Tensor:
        """Fine features are amplified, and each border line is drawn towards the line that it touches."""
        if self.settings.detail:
            features = features.add(self._high_pass(features), alpha=self.settings.detail)
        if self.settings.seams and self.block:
            features, around = features.clone(), surround_grid(features, self.block, 1)
            for edge in (0, -1):
                features[..., edge, :].lerp_(around[..., edge, 1:-1], self.settings.seams / 2)
                features[..., edge].lerp_(around[..., 1:-1, edge], self.settings.seams / 2)
        return features

    def resize(self, features: Tensor, size: Sequence[int]) -> Tensor:
        if not (self.margin and self.block):
            return super().resize(features, size)
        height, width = features.shape[2:]
        inside = torch.tensor([[width / (width + 4), 0, 0], [0, height / (height + 4), 0]], device=features.device)
        grid = functional.affine_grid(inside.expand(len(features), 2, 3), [len(features), 1, *size], False)
        padded = surround_grid(features, self.block, 2).float()
        return functional.grid_sample(padded, grid, "bicubic", align_corners=False).to(features.dtype)

    def noise(self, noise: Tensor) -> Tensor:
        """The starting noise of a new batch."""
        self.estimate = self.neighbours = None
        if not (self.settings.symmetric_noise and self.in_latents) or self.group == "none":
            return noise
        symmetric = self.moves.symmetrise_noise(noise, self.group)
        if self.reference is not None:
            return symmetric
        # Copies add up in the broad waves, which the UNet would take for a garish palette, and
        # projection smooths the grain away. With a reference, both come from the tile.
        broad = _broad_waves(symmetric)
        return (1 - _DAMPING * math.log2(len(GROUPS[self.group]))) * broad + _GRAIN * (symmetric - broad)

    def project(self, clean: Tensor) -> Tensor:
        self.estimate = clean
        if self.in_latents:
            self.estimate = clean.lerp(self.moves.symmetrise(clean, self.group), self.settings.projection)
        return self.estimate

    def pixel_steps(self, levels: Sequence[float]) -> list[int]:
        if self.in_latents or not self.settings.projection:
            return []
        return sorted({next((at for at, own in enumerate(levels) if own < level), 0) for level in _LEVELS} - {0})

    def through_pixels(self, clean: Tensor) -> Tensor:
        factor = self.backbone.factor
        tiles = fold(self._canvas(clean).clamp(-1, 1), self.group, self.block, self.margin * factor, _FEATHER * factor)
        if self.margin and self.block:
            tiles = surround_grid(tiles, self.block, self.margin * factor)
        self.neighbours = torch.cat([self.backbone.encode(one)[0] for one in tiles.split(1)])
        return clean.lerp(crop(self.neighbours, self.margin), self.settings.projection)

    def decode(self, latents: Tensor) -> Tensor:
        factor, canvas = self.backbone.factor, self._canvas(latents)
        if self.in_latents:
            return crop(canvas, self.margin * factor)
        self.raw = crop(canvas, self.margin * factor)
        group = self.group if self.settings.exact else "none"
        return fold(canvas.clamp(-1, 1), group, self.block, self.margin * factor, _LAST_FEATHER * factor)

    def _canvas(self, latents: Tensor) -> Tensor:
        if self.margin and self.block:
            around = (
                self.moves.surround(latents, self.block, self.margin)
                if self.neighbours is None
                else self.neighbours.clone()
            )
            crop(around, self.margin).copy_(latents)
            latents = around
        return self.backbone.decode(latents)

    @contextmanager
    def at_step(self, networks: Sequence[Any], done: float) -> Iterator[None]:
        """In the later steps, let every convolution see the true neighbours in place of zeros.

        A UNet reads its position from those zeros, so they stay while the layout forms, and for good
        where symmetry closes the seams.
        """
        block = self.block
        if (
            not block
            or done < 1 - self.settings.padding - 1e-9
            or (self.group != "none" and closed_by_symmetry(block, self.group))
        ):
            yield
            return
        layers = [
            layer
            for network in networks
            for layer in network.modules()
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and layer.padding == (1, 1)
        ]
        hooks = [
            layer.register_forward_pre_hook(lambda _, given: surround_grid(given[0], block, 1)) for layer in layers
        ]
        for layer in layers:
            # A transposed convolution's padding is what it cuts off its result.
            layer.padding = (3, 3) if layer.transposed else (0, 0)
        try:
            yield
        finally:
            for layer, hook in zip(layers, hooks, strict=True):
                layer.padding = (1, 1)
                hook.remove()

    def _high_pass(self, batch: Tensor) -> Tensor:
        return batch - functional.avg_pool2d(batch, 3, 1, 1, count_include_pad=False)


def _broad_waves(batch: Tensor) -> Tensor:
    """A Gaussian blur that wraps around."""
    rows, columns = (torch.fft.fftfreq(side, 1 / side) for side in batch.shape[2:])
    gain = torch.exp(-2 * (torch.pi * _BROAD) ** 2 * (rows[:, None] ** 2 + columns**2))
    return torch.fft.ifft2(torch.fft.fft2(batch.cpu()) * gain).real.to(batch.device)


def crop(batch: Tensor, margin: int) -> Tensor:
    return batch[..., margin : batch.shape[-2] - margin, margin : batch.shape[-1] - margin]
