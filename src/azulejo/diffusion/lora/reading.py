"""Reading an adapter under any of the names that diffusers, peft and kohya have written.

diffusers translates the names. Its loaders pass over what they cannot use, so every key is accounted for here.
"""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from diffusers.loaders import StableDiffusionLoraLoaderMixin
from diffusers.utils import convert_state_dict_to_peft, convert_unet_state_dict_to_peft
from diffusers.utils.state_dict_utils import StateDictType
from peft.utils.other import get_pattern_key
from safetensors.torch import load_file
from torch import Tensor

from azulejo.diffusion.lora.header import PeftSettings, peft_settings
from azulejo.errors import InputError

_OTHER_KINDS = {
    "dora_scale|lora_magnitude": "a DoRA",
    "hada_": "a LoHa",
    "lokr_": "a LoKr",
    "lora_mid": "a LoCon with Tucker factors",
    "lora_te2_|text_encoder_2|transformer_blocks[._][1-9]|label_emb|add_embedding": "a LoRA for SDXL",
}
# Models that are one transformer, and no UNet.
_OTHER_FAMILIES = r"(double|single|joint)_blocks|^(lora_)?transformer[._]"
# As SD's own checkpoints name the UNet's blocks.
_ORIGINAL_NAMES = r"(input|output)_blocks|middle_block"
_OWNED = re.compile(r"(?:base_model\.model\.)?(unet\.|text_encoder\.)?(?:base_model\.model\.)?(?:text_model\.)?(.+)")
_HALVES = (".lora_A.weight", ".lora_B.weight")


@dataclass(frozen=True)
class Update:
    """A layer's weight changes by `strength * up @ down`."""

    down: Tensor
    up: Tensor
    strength: float


def read_adapter(path: Path) -> dict[str, Update]:
    """The updates by layer, such as `unet.conv_in` or `text_encoder.encoder.layers.0.mlp.fc1`."""
    settings = {network: peft_settings(path, network) for network in ("unet", "text_encoder")}
    stored = load_file(path)
    for marks, kind in {_OTHER_FAMILIES: "a LoRA for a transformer such as Flux or SD3", **_OTHER_KINDS}.items():
        if key := next((key for key in stored if re.search(marks, key)), None):
            raise InputError(f"{path} is {kind} (it has {key}); give a plain LoRA made for this backbone")
    if key := next((key for key in stored if re.search(_ORIGINAL_NAMES, key)), None):
        raise InputError(
            f"{path} names the UNet's layers as SD's original checkpoints do (it has {key}), and those names are not"
            " read; export it with diffusers' names, such as down_blocks, as kohya does for SD1.5"
        )
    if broken := next((key for key, tensor in stored.items() if not tensor.float().isfinite().all()), None):
        raise InputError(f"{path}: {broken} is not finite; give an earlier save of this LoRA")
    try:
        named = _with_peft_names(_alphas_as_matrices(stored))
    except (KeyError, ValueError):
        named = stored
    layers = [key.removesuffix(_HALVES[0]) for key in named if key.endswith(_HALVES[0])]
    layers = [layer for layer in layers if layer + _HALVES[1] in named]
    if (unused := sorted(named.keys() - {layer + half for layer in layers for half in _HALVES})) or not layers:
        raise InputError(
            f"{path}: {len(unused)} keys would go unused, such as {unused[:3]}; give a plain LoRA with the names of"
            " kohya, diffusers or peft"
        )
    pairs = {layer: [named[layer + half].float() for half in _HALVES] for layer in layers}
    return {layer: Update(down, up, _strength(settings, layer, len(down))) for layer, (down, up) in pairs.items()}


def _alphas_as_matrices(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """The same adapter with each `alpha` folded into its layer's up matrix, where no translation can lose it."""
    folded = dict(stored)
    for key, up in stored.items():
        found = re.fullmatch(r"(.+)\.lora[._](?:up|B)\.weight", key)
        if found and (alpha := folded.pop(f"{found[1]}.alpha", None)) is not None:
            folded[key] = float(alpha) / up.shape[1] * up.float()
    return folded


def _with_peft_names(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    owned: dict[str, dict[str, Tensor]] = {"unet.": {}, "text_encoder.": {}}
    for key, tensor in StableDiffusionLoraLoaderMixin.lora_state_dict(stored)[0].items():
        owner, name = _OWNED.findall(key)[0]
        name = re.sub(r"\.lora_(down|up)\.", r".lora.\1.", name).replace(".default.", ".")
        owned[owner or ("text_encoder." if name.startswith("encoder.") else "unet.")][name] = tensor
    # Both translate `to_q_lora`, each to its own network's name for that layer.
    for_text = partial(convert_state_dict_to_peft, original_type=StateDictType.DIFFUSERS_OLD)
    unet = for_text(convert_unet_state_dict_to_peft(owned["unet."]))
    text = convert_unet_state_dict_to_peft(for_text(owned["text_encoder."]))
    return {
        f"{owner}.{name}": tensor
        for owner, own in (("unet", unet), ("text_encoder", text))
        for name, tensor in own.items()
    }


def _strength(settings: dict[str, PeftSettings], layer: str, rank: int) -> float:
    network, _, name = layer.partition(".")
    own = settings[network]
    patterns = {key.removeprefix("text_model."): alpha for key, alpha in (own.alpha_pattern or {}).items()}
    alpha = patterns.get(get_pattern_key(patterns, name), rank if own.lora_alpha is None else own.lora_alpha)
    return float(alpha / (rank**0.5 if own.use_rslora else rank))
