"""A network's one file: its weights in half precision, its vocabulary, and what it was trained on.

A fine-tuned file also has the weights of its guide, the same network as it was early in that training.
"""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save

from azulejo.diffusion.lora.header import training_record
from azulejo.diffusion.symmetric.network import SymmetricUNet
from azulejo.files.atomic import write_bytes

_GUIDE = "guide."


def save_networks(network: SymmetricUNet, guide: SymmetricUNet, path: Path, record: dict[str, Any]) -> Path:
    weights = network.state_dict() | ({} if guide is network else guide.state_dict(prefix=_GUIDE))
    halved = {name: weight.cpu().half().contiguous() for name, weight in weights.items()}
    described = json.dumps(
        record | {"vocabulary": network.vocabulary, "busyness": network.usual_busyness}, sort_keys=True
    )
    return write_bytes(path, save(halved, {"azulejo": described}))


def load_networks(path: Path, device: torch.device) -> tuple[SymmetricUNet, SymmetricUNet]:
    """The network and its guide. One that was never fine-tuned is its own guide."""
    record, weights = training_record(path) or {}, load_file(path)

    def built(prefix: str) -> SymmetricUNet:
        network = SymmetricUNet(record["vocabulary"])
        network.usual_busyness = record.get("busyness", network.usual_busyness)
        network.load_state_dict({name: weights[prefix + name] for name in network.state_dict()})
        return network.to(device).to(memory_format=torch.channels_last)

    network = built("")
    return network, built(_GUIDE) if any(name.startswith(_GUIDE) for name in weights) else network
