"""Adding an adapter into a backbone's weights, so that it costs nothing per step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from azulejo.diffusion.lora.header import clip_skip
from azulejo.diffusion.lora.reading import Update, read_adapter
from azulejo.diffusion.models import Backbone
from azulejo.errors import InputError


@torch.no_grad()
def merge_adapter(backbone: Backbone, path: Path, scale: float = 1.0) -> None:
    """Merge before casting: sums in half precision lose detail."""
    for weight, update in list(matched(path, backbone.unet, backbone.text_encoder)):
        change = scale * update.strength * update.up.flatten(1) @ update.down.flatten(1)
        weight += change.view(weight.shape).to(weight.device)
    backbone.folded.clear()
    # Without its last layers, the encoder gives the hidden state that the adapter was trained on.
    layers = backbone.text_encoder.encoder.layers
    del layers[len(layers) - clip_skip(path) + 1 :]


def matched(path: Path, unet: Any, text_encoder: Any) -> Iterator[tuple[Tensor, Update]]:
    """Each of the adapter's updates with the weight that it changes. One that fits none is an `InputError`."""
    weights = {
        f"{owner}.{name}": layer.weight
        for owner, network in (("unet", unet), ("text_encoder", text_encoder))
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
    }
    if clip_skip(path) > len(text_encoder.encoder.layers):
        raise InputError(f"{path} skips all of the text encoder's layers; give a LoRA made for this backbone")
    for name, update in read_adapter(path).items():
        if name not in weights:
            raise InputError(f"{path} changes {name}, which this backbone lacks; give a LoRA made for this backbone")
        weight, down, up = weights[name], update.down, update.up
        if (len(up), down[0].numel(), up[0].numel()) != (len(weight), weight[0].numel(), len(down)):
            raise InputError(f"{path}: the matrices of {name} do not fit; give a LoRA made for this backbone")
        yield weight, update
