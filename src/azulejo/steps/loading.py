"""Putting the models that draw on their device."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch

from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import Backbone, load_by_role, load_controlnet
from azulejo.diffusion.precision import working_dtype
from azulejo.diffusion.settings import Guides, Sampling
from azulejo.diffusion.symmetric.drawing import SymmetricGenerator, load_generators
from azulejo.diffusion.symmetric.groups import LARGEST_SIDE
from azulejo.files.weights import NETWORK


class Studio(NamedTuple):
    """Loaded models, ready for any number of sets of images."""

    generator: Callable[[Subject, Sampling, Guides], Generator | SymmetricGenerator]
    # The side in pixels that they were trained at.
    native_size: int


def adapted_backbone(
    models: Mapping[str, Path], device: torch.device, half_precision: bool, adapter: Path | None, scale: float = 1.0
) -> Backbone:
    backbone = load_by_role(models)
    if adapter:
        merge_adapter(backbone, adapter, scale)
    return backbone.place(device, working_dtype(device, half_precision))


def load_studio(
    models: Mapping[str, Path], device: torch.device, half_precision: bool, weights: Path | None, scale: float = 1.0
) -> Studio:
    """A symmetric UNet with its fine-tuned `weights`, or else the backbone with that LoRA and its ControlNets."""
    if NETWORK.model_role in models:
        by_network = load_generators(models[NETWORK.model_role], weights, device)
        return Studio(lambda subject, sampling, _: by_network(subject, sampling), LARGEST_SIDE)
    backbone = adapted_backbone(models, device, half_precision, weights, scale)
    controlnet_at = cache(lambda path: load_controlnet(path, backbone))

    def generator_for(subject: Subject, sampling: Sampling, guides: Guides) -> Generator:
        controlnets = {control.hint: controlnet_at(models[control.hint]) for control in guides.control}
        return Generator(backbone, subject, sampling, guides, controlnets)

    return Studio(generator_for, backbone.native_size)
