"""Putting a job's models on its device."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from azulejo.compute import working_dtype
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import Backbone, load_backbone
from azulejo.steps.device import device_of
from azulejo.steps.work import Work


def adapted_backbone(work: Work, device: torch.device, adapter: Path | None, scale: float = 1.0) -> Backbone:
    backbone = load_backbone(*work.backbone_paths())
    if adapter:
        merge_adapter(backbone, adapter, scale)
    return backbone.place(device, working_dtype(device, work.context["compute"]["half_precision"]))


@contextmanager
def ready_backbone(work: Work, scale: float = 1.0) -> Iterator[Backbone]:
    """With the job's adapter merged in, on a device that is held until the block ends."""
    with device_of(work) as device:
        yield adapted_backbone(work, device, work.adapter(), scale)
