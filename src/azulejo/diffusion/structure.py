"""The priors of a tile, built into sampling: its symmetry group, and its neighbours on the wall."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from azulejo.diffusion.latent_moves import move_grid, surround_grid
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.projection import InLatents, projection_for
from azulejo.diffusion.settings import Structure
from azulejo.diffusion.unet import Stages
from azulejo.geometry.laying import closed_by_symmetry, module
from azulejo.geometry.square import GROUPS


class Priors(Stages):
    def __init__(self, settings: Structure, backbone: Backbone, group: str, laying: str) -> None:
        self.settings = settings
        self.backbone = backbone
        self.group = group
        block = None if laying == "none" else module(laying, group)
        self.projection = projection_for(backbone, settings, group, block)
        # The UNet is shown its neighbours only where moved latents are true ones.
        self.block = block if isinstance(self.projection, InLatents) else None
        self.margin = self.projection.margin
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

    def begin(self, noise: Tensor, reference: Tensor | None) -> Tensor:
        """The starting noise of a new batch."""
        self.reference, self.estimate = reference, None
        return self.projection.starting_noise(noise, self.reference is not None)

    def project(self, clean: Tensor) -> Tensor:
        self.estimate = self.projection.amend(clean)
        return self.estimate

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
