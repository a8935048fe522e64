"""Putting the models that draw on their device."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch

from azulejo.compute import working_dtype
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import Backbone, load_backbone, load_controlnet
from azulejo.diffusion.settings import Guides, Sampling
from azulejo.diffusion.symmetric.drawing import SymmetricGenerator
from azulejo.diffusion.symmetric.groups import LARGEST_SIDE
from azulejo.diffusion.symmetric.model import load_model
from azulejo.files.weights import NETWORK


class Studio(NamedTuple):
    """Loaded models, ready for any number of sets of images."""

    generator: Callable[[Subject, Sampling, Guides], Generator | SymmetricGenerator]
    # The side in pixels that they were trained at.
    native_size: int


def adapted_backbone(
    models: Mapping[str, Path], device: torch.device, half_precision: bool, adapter: Path | None, scale: float = 1.0
) -> Backbone:
    """`models` has the `backbone` and, if there are any, the `layout` of a checkpoint file and another `vae`."""
    backbone = load_backbone(models["backbone"], models.get("layout"), models.get("vae"))
    if adapter:
        merge_adapter(backbone, adapter, scale)
    return backbone.place(device, working_dtype(device, half_precision))


def load_studio(
    models: Mapping[str, Path], device: torch.device, half_precision: bool, weights: Path | None, scale: float = 1.0
) -> Studio:
    """A symmetric UNet with its fine-tuned `weights`, or else the backbone with that LoRA and its ControlNets."""
    if NETWORK.model_role in models:
        model = load_model(models[NETWORK.model_role], weights, device)
        return Studio(lambda subject, sampling, _: SymmetricGenerator(model, subject, sampling), LARGEST_SIDE)
    backbone = adapted_backbone(models, device, half_precision, weights, scale)
    controlnet_at = cache(lambda path: load_controlnet(path, backbone))

    def generator_for(subject: Subject, sampling: Sampling, guides: Guides) -> Generator:
        controlnets = {control.hint: controlnet_at(models[control.hint]) for control in guides.control}
        return Generator(backbone, subject, sampling, guides, controlnets)

    return Studio(generator_for, backbone.native_size)
