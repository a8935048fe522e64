"""SD1.5, a ControlNet and an open_clip encoder with their true architectures and random weights.

They are laid out as the hub has them. They check shapes, names, memory and speed, and draw only noise.
"""

import json
import re
import shutil
from pathlib import Path

import open_clip
import torch
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from safetensors.torch import load_file, save_file
from transformers import CLIPTextConfig, CLIPTextModel


def build_sd15(configs: Path, folder: Path) -> None:
    """`folder` gets the backbone, and `folder/controlnet` a ControlNet that holds only a .bin."""
    torch.manual_seed(0)
    shutil.copytree(configs, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for path in [folder, *folder.iterdir()]:
        path.chmod(0o755)
    for part, kind in (("unet", UNet2DConditionModel), ("vae", AutoencoderKL)):
        kind.from_config(kind.load_config(folder / part)).half().save_pretrained(folder / part)
    CLIPTextModel(CLIPTextConfig.from_pretrained(folder / "text_encoder")).half().save_pretrained(
        folder / "text_encoder"
    )
    controlnet = ControlNetModel.from_config(ControlNetModel.load_config(folder / "controlnet"))
    # A new ControlNet outputs zeros, which would hide any fault.
    for weight in controlnet.parameters():
        if weight.ndim > 1 and not weight.any():
            torch.nn.init.normal_(weight, std=0.02)
    torch.save(controlnet.half().state_dict(), folder / "controlnet/diffusion_pytorch_model.bin")
    words = open_clip.tokenizer.SimpleTokenizer()
    names = {"<start_of_text>": "<|startoftext|>", "<end_of_text>": "<|endoftext|>"}
    (folder / "tokenizer/vocab.json").write_text(
        json.dumps({names.get(word, word): at for word, at in words.encoder.items()})
    )
    (folder / "tokenizer/merges.txt").write_text("\n".join(["#version: 0.2", *map(" ".join, words.bpe_ranks)]))


def build_open_clip(folder: Path, architecture: str = "ViT-B-32") -> None:
    folder.mkdir(parents=True)
    save_file(open_clip.create_model(architecture).state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(
        json.dumps({"model_cfg": open_clip.get_model_config(architecture), "preprocess_cfg": {}})
    )


def save_as_checkpoints(folder: Path) -> tuple[Path, Path]:
    """The backbone and the ControlNet as single files under the original Stable Diffusion names."""
    weights: dict[str, torch.Tensor] = {}
    for part, prefix, rename in (
        ("unet", "model.diffusion_model.", _original_unet_name),
        ("vae", "first_stage_model.", _original_vae_name),
        ("text_encoder", "cond_stage_model.transformer.text_model.", lambda name: name.removeprefix("text_model.")),
    ):
        weights |= {
            prefix + rename(name): tensor
            for name, tensor in load_file(next((folder / part).glob("*.safetensors"))).items()
        }
    save_file(weights, folder / "checkpoint.safetensors")
    save_file(torch.load(folder / "controlnet/diffusion_pytorch_model.bin"), folder / "controlnet.safetensors")
    return folder / "checkpoint.safetensors", folder / "controlnet.safetensors"


def _renamed(name: str, replacements: str) -> str:
    for old, new in (pair.split(">") for pair in replacements.split()):
        name = name.replace(old, new)
    return name


def _original_unet_name(name: str) -> str:
    if ".resnets." in name:
        name = _renamed(name, "norm1>in_layers.0 conv1>in_layers.2 norm2>out_layers.0 conv2>out_layers.3")
        name = _renamed(name, "time_emb_proj>emb_layers.1 conv_shortcut>skip_connection")
    if found := re.fullmatch(r"(down|up)_blocks\.(\d)\.(\w+)\.(\d)\.(.+)", name):
        side, block, kind, layer, rest = found[1], int(found[2]), found[3], int(found[4]), found[5]
        if kind == "downsamplers":
            return f"input_blocks.{3 * block + 3}.0.{rest.replace('conv', 'op')}"
        if kind == "upsamplers":
            return f"output_blocks.{3 * block + 2}.{2 if block else 1}.{rest}"
        place = f"input_blocks.{3 * block + layer + 1}" if side == "down" else f"output_blocks.{3 * block + layer}"
        return f"{place}.{int(kind == 'attentions')}.{rest}"
    name = _renamed(name, "mid_block>middle_block resnets.0>0 attentions.0>1 resnets.1>2 conv_in>input_blocks.0.0")
    return _renamed(name, "time_embedding>time_embed linear_1>0 linear_2>2 conv_norm_out>out.0 conv_out>out.2")


def _original_vae_name(name: str) -> str:
    name = re.sub(r"up_blocks\.(\d)", lambda found: f"up.{3 - int(found[1])}", name)
    name = _renamed(name, "mid_block.resnets.0>mid.block_1 mid_block.resnets.1>mid.block_2 down_blocks>down")
    name = _renamed(name, "mid_block.attentions.0>mid.attn_1 resnets>block samplers.0>sample conv_norm_out>norm_out")
    return _renamed(name, "conv_shortcut>nin_shortcut group_norm>norm to_q>q to_k>k to_v>v to_out.0>proj_out")
