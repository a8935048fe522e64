"""Adding an adapter into a backbone's weights, so that it costs nothing per step."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from azulejo.diffusion.lora.header import read_metadata
from azulejo.diffusion.models import Backbone
from azulejo.errors import InputError

_PARTS = {"lora_A.weight": "down", "lora_down.weight": "down", "lora.down.weight": "down", "alpha": "alpha"}
_PARTS |= {"lora_B.weight": "up", "lora_up.weight": "up", "lora.up.weight": "up"}
_KEY = re.compile(
    rf"(?:lora_)?(unet|te|text_encoder)[._](?:text_model[._])?(.+?)\.({'|'.join(map(re.escape, _PARTS))})"
)


@torch.no_grad()
def merge_adapter(backbone: Backbone, path: Path, scale: float = 1.0) -> None:
    """Takes diffusers and kohya names. Merge before casting: sums in half precision lose detail."""
    networks = {"unet": backbone.unet, "text_encoder": backbone.text_encoder}
    layers = {
        (owner, name.removeprefix("text_model.").replace(".", "_")): layer
        for owner, network in networks.items()
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
    }
    peft_settings = json.loads(read_metadata(path).get("lora_adapter_metadata", "{}"))
    found: dict[tuple[str, str], dict[str, Tensor]] = defaultdict(dict)
    unused = []
    for key, tensor in load_file(path).items():
        match = _KEY.fullmatch(key)
        place = match and ("unet" if match[1] == "unet" else "text_encoder", match[2].replace(".", "_"))
        if match and place and place in layers:
            found[place][_PARTS[match[3]]] = tensor.float()
        else:
            unused.append(key)
    if unused or not found:
        raise InputError(
            f"{path}: {len(unused)} keys would go unused, such as {unused[:3]}; give a plain LoRA made for this"
            " backbone"
        )
    for (owner, name), parts in found.items():
        weight = layers[owner, name].weight
        down, up = parts.get("down"), parts.get("up")
        if (
            down is None
            or up is None
            or (len(up), down[0].numel(), up[0].numel()) != (len(weight), weight[0].numel(), len(down))
        ):
            raise InputError(f"{path}: the matrices of {name} do not fit; give a LoRA made for this backbone")
        strength = (
            float(parts["alpha"]) / len(down)
            if "alpha" in parts
            else _peft_strength(peft_settings, owner, name, len(down))
        )
        weight += (scale * strength * up.flatten(1) @ down.flatten(1)).view(weight.shape).to(weight.device)


def _peft_strength(settings: dict[str, Any], owner: str, name: str, rank: int) -> float:
    """diffusers keeps alpha in the file's metadata, if at all."""
    patterns = settings.get(f"{owner}.alpha_pattern") or {}
    alphas = [alpha for pattern, alpha in patterns.items() if name.endswith(pattern.replace(".", "_"))]
    alpha = alphas[0] if alphas else settings.get(f"{owner}.lora_alpha", rank)
    return float(alpha / (rank**0.5 if settings.get(f"{owner}.use_rslora") else rank))
