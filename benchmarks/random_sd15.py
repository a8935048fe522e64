"""SD1.5, a ControlNet and an open_clip encoder with their true architectures and random weights.

They are laid out as the hub has them. They check shapes, names, memory and speed, and draw only noise.
"""

import json
import shutil
from pathlib import Path

import open_clip
import torch
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from safetensors.torch import save_file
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
