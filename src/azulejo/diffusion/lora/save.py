"""Writing an adapter under diffusers' names and under kohya's."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor

from azulejo.files.atomic import write_bytes

# Each UNet layer's down and up matrices. The scale alpha / rank is already in the up matrix, so
# that a loader which drops alpha still gets the true strength.
Factors = dict[str, tuple[Tensor, Tensor]]


def save_adapter(factors: Factors, folder: Path, record: dict[str, Any]) -> list[Path]:
    """`record` says what the adapter was trained on, and travels with both files."""
    stock: dict[str, Tensor] = {}
    kohya: dict[str, Tensor] = {}
    for layer, pair in factors.items():
        down, up = (matrix.detach().cpu().contiguous() for matrix in pair)
        stock |= {f"unet.{layer}.lora_A.weight": down, f"unet.{layer}.lora_B.weight": up}
        name = f"lora_unet_{layer.replace('.', '_')}"
        kohya |= {
            f"{name}.lora_down.weight": down,
            f"{name}.lora_up.weight": up,
            f"{name}.alpha": torch.tensor(float(len(down))),
        }
    # One entry only: safetensors writes several in a random order, and the bytes would not repeat.
    metadata = {"azulejo": json.dumps(record, sort_keys=True)}
    return [
        write_bytes(folder / "adapter.safetensors", save(stock, metadata)),
        write_bytes(folder / "adapter.kohya.safetensors", save(kohya, metadata)),
    ]
