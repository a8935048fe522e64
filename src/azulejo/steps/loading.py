"""Putting a job's backbone on its device."""

from pathlib import Path

import torch

from azulejo.compute import working_dtype
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import Backbone, load_backbone
from azulejo.steps.contract import Machine, Models


def adapted_backbone(
    models: Models, machine: Machine, device: torch.device, adapter: Path | None, scale: float = 1.0
) -> Backbone:
    backbone = load_backbone(*models.backbone_paths())
    if adapter:
        merge_adapter(backbone, adapter, scale)
    return backbone.place(device, working_dtype(device, machine.half_precision))
