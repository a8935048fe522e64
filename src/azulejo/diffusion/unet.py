"""The forward pass of an SD1.5-style UNet and its ControlNets, with the stages open to guides.

It computes what diffusers does, from the same layers. A batch has one row per image until the first
cross-attention, and from there one per image and prompt: both halves of guidance share what comes before.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from azulejo.diffusion.models import Backbone
from azulejo.diffusion.settings import Shrink
from azulejo.diffusion.upsampling import fold_upsampler


class Stages:
    """Places where a guide may change the features. By itself it changes nothing."""

    def at_step(self, networks: Sequence[Any], done: float) -> AbstractContextManager[None]:
        """Surrounds one pass; `done` is the share of the steps that came before it."""
        return nullcontext()

    def encoder(self, features: Tensor) -> Tensor:
        return features

    def middle(self, features: Tensor) -> Tensor:
        return features

    def decoder(self, features: Tensor) -> Tensor:
        return features

    def resize(self, features: Tensor, size: Sequence[int]) -> Tensor:
        return functional.interpolate(features.float(), tuple(size), mode="bicubic").to(features.dtype)


@dataclass
class Hinted:
    """A ControlNet with its hint already embedded."""

    network: Any
    hint: Tensor
    scale: float


class Denoiser:
    """A UNet bound to its hints and its prompts.

    `prompts` is (prompt, image, token, channel), the negative one first if guided. One image's can stand for all.
    """

    def __init__(
        self, backbone: Backbone, prompts: Tensor, controls: Sequence[Hinted] = (), stages: Stages | None = None
    ) -> None:
        self.unet = unet = backbone.unet
        self.prompts = prompts.to(unet.dtype)
        self.controls = controls
        self.doublers = backbone.folded
        if not self.doublers:
            self.doublers |= {block: fold_upsampler(block.upsamplers[0]) for block in unet.up_blocks[:-1]}
        self.networks = [unet, *self.doublers.values(), *{control.network for control in controls}]
        self.stages = stages or Stages()
        self.keys_and_values: dict[Any, tuple[Tensor, Tensor]] = {}
        self.images = 0

    def __call__(self, latents: Tensor, timestep: Tensor, shrink: Shrink | None = None) -> Tensor:
        """The prediction for each prompt and image, as (prompt, image, channel, row, column)."""
        unet, stages = self.unet, self.stages
        self.images = len(latents)
        latents = latents.to(unet.dtype, memory_format=torch.channels_last)
        time = _embed_time(unet, timestep)
        features, skips = self._down(unet, stages.encoder(unet.conv_in(latents)), time, shrink)
        for control in self.controls:
            *residuals, middle = self._residuals(control, latents, timestep)
            skips = [self._add(skip, residual, control.scale) for skip, residual in zip(skips, residuals, strict=True)]
            features = self._add(features, middle, control.scale)
        features = stages.middle(features)
        for block in unet.up_blocks:
            if block is unet.up_blocks[-1]:
                features = stages.decoder(features)
            for index in range(len(block.resnets)):
                skip = self._per_prompt(skips.pop())
                features = self._layer(block, index, torch.cat([self._fit(features, skip), skip], dim=1), time)
            if block in self.doublers:
                size = skips[-1].shape[2:]
                doubles = size == (2 * features.shape[2], 2 * features.shape[3])
                features = self.doublers[block](features) if doubles else block.upsamplers[0](features, size)
        predicted: Tensor = unet.conv_out(unet.conv_act(unet.conv_norm_out(features)))
        return predicted.float().unflatten(0, (len(self.prompts), -1))

    def _down(self, network: Any, features: Tensor, time: Tensor, shrink: Shrink | None) -> tuple[Tensor, list[Tensor]]:
        """The encoder and the middle block. Deep Shrink leaves the skip before it at full size."""
        skips = [features]
        for depth, block in enumerate(network.down_blocks):
            if shrink and depth == shrink.depth:
                features = self.stages.resize(
                    features, [max(1, round(side / shrink.factor)) for side in features.shape[2:]]
                )
            for index in range(len(block.resnets)):
                skips.append(features := self._layer(block, index, features, time))
            for downsampler in block.downsamplers or ():
                skips.append(features := downsampler(features))
        features = self._layer(network.mid_block, 0, features, time)
        return network.mid_block.resnets[1](features, time), skips

    def _residuals(self, control: Hinted, latents: Tensor, timestep: Tensor) -> list[Tensor]:
        network = control.network
        middle, skips = self._down(
            network, network.conv_in(latents) + control.hint, _embed_time(network, timestep), None
        )
        outlets = [*network.controlnet_down_blocks, network.controlnet_mid_block]
        return [outlet(features) for outlet, features in zip(outlets, [*skips, middle], strict=True)]

    def _layer(self, block: Any, index: int, features: Tensor, time: Tensor) -> Tensor:
        features = block.resnets[index](features, time)
        return self._transform(block.attentions[index], features) if hasattr(block, "attentions") else features

    def _transform(self, transformer: Any, features: Tensor) -> Tensor:
        tokens = _pointwise(transformer.proj_in, transformer.norm(features).permute(0, 2, 3, 1).flatten(1, 2))
        for block in transformer.transformer_blocks:
            normed = block.norm1(tokens)
            tokens = self._per_prompt(
                tokens + _attend(block.attn1, normed, block.attn1.to_k(normed), block.attn1.to_v(normed))
            )
            if block not in self.keys_and_values:
                text = self.prompts.flatten(0, 1)
                self.keys_and_values[block] = block.attn2.to_k(text), block.attn2.to_v(text)
            # All the images of one prompt attend to it as one long sequence.
            queries = block.norm2(tokens).reshape(self.prompts.shape[:2].numel(), -1, tokens.shape[-1])
            tokens = tokens + _attend(block.attn2, queries, *self.keys_and_values[block]).view_as(tokens)
            tokens = _feed_forward(block.ff, block.norm3(tokens)).add_(tokens)
        change = _pointwise(transformer.proj_out, tokens).unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)
        return self._per_prompt(features) + change

    def _per_prompt(self, batch: Tensor) -> Tensor:
        return batch if len(batch) == self.images * len(self.prompts) else torch.cat([batch] * len(self.prompts))

    def _fit(self, features: Tensor, like: Tensor) -> Tensor:
        return features if features.shape[2:] == like.shape[2:] else self.stages.resize(features, like.shape[2:])

    def _add(self, features: Tensor, residual: Tensor, scale: float) -> Tensor:
        return features.add(self._fit(residual, features), alpha=scale)


def _embed_time(network: Any, timestep: Tensor) -> Tensor:
    embedded: Tensor = network.time_embedding(network.time_proj(timestep.view(1).to(network.device)).to(network.dtype))
    return embedded


def _pointwise(layer: Any, tokens: Tensor) -> Tensor:
    """A linear layer or a 1x1 convolution, on tokens."""
    return functional.linear(tokens, layer.weight.flatten(1), layer.bias)


def _feed_forward(network: Any, tokens: Tensor) -> Tensor:
    """GEGLU with its halves computed apart, as GELU is three times as fast on contiguous memory."""
    widening, _, narrowing = network.net
    halves = zip(widening.proj.weight.chunk(2), widening.proj.bias.chunk(2), strict=True)
    values, gates = (functional.linear(tokens, *half) for half in halves)
    narrowed: Tensor = narrowing(values.mul_(functional.gelu(gates)))
    return narrowed


def _attend(attention: Any, tokens: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    query, key, value = (
        part.unflatten(2, (attention.heads, -1)).transpose(1, 2) for part in (attention.to_q(tokens), keys, values)
    )
    attended: Tensor = attention.to_out[0](
        functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    )
    return attended
