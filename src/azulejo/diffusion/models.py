"""Loading a backbone of the SD1.5 family from local files. Nothing here goes to the network."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from torch import Tensor
from transformers import CLIPTextModel, CLIPTokenizer

from azulejo.diffusion.upsampling import fold_upsampler
from azulejo.errors import InputError
from azulejo.files.atomic import read_json


@dataclass
class Backbone:
    unet: Any
    vae: Any
    text_encoder: Any
    tokenizer: Any
    schedule: dict[str, Any]

    @property
    def device(self) -> torch.device:
        return torch.device(self.unet.device)

    @property
    def factor(self) -> int:
        """Pixels per latent, along one side."""
        return int(2 ** (len(self.vae.config.block_out_channels) - 1))

    @property
    def native_size(self) -> int:
        return int(self.unet.config.sample_size * self.factor)

    def place(self, device: torch.device, dtype: torch.dtype = torch.float32) -> "Backbone":
        """Only the UNet takes `dtype`: in half precision a VAE can overflow and give black images."""
        _place(self.unet, device, dtype)
        _place(self.vae, device, torch.float32)
        self.text_encoder.to(device)
        return self

    @torch.no_grad()
    def embed(self, prompts: list[str]) -> Tensor:
        ids = self.tokenizer(prompts, padding="max_length", truncation=True, return_tensors="pt").input_ids
        embedded: Tensor = self.text_encoder(ids.to(self.device))[0]
        return embedded

    @torch.no_grad()
    def encode(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and deviation of the scaled latents."""
        posterior = self.vae.encode(batch.to(self.device)).latent_dist
        return posterior.mean * self.vae.config.scaling_factor, posterior.std * self.vae.config.scaling_factor

    @torch.no_grad()
    def decode(self, latents: Tensor) -> Tensor:
        """One at a time: at 512 px each takes as much memory as a whole batch does in the UNet."""
        return torch.cat([self.vae.decode(one / self.vae.config.scaling_factor).sample for one in latents.split(1)])


def load_backbone(path: Path, layout: Path | None = None) -> Backbone:
    """From a diffusers folder, or from one checkpoint file and a `layout` folder with its configs."""
    if path.is_file():
        from diffusers import StableDiffusionPipeline

        pipeline = StableDiffusionPipeline.from_single_file(
            str(path), config=str(layout), local_files_only=True, safety_checker=None, feature_extractor=None
        )
        parts = (pipeline.unet, pipeline.vae, pipeline.text_encoder)
    else:
        layout = path
        parts = (
            _load(UNet2DConditionModel, path / "unet"),
            _load(AutoencoderKL, path / "vae"),
            _load(CLIPTextModel, path / "text_encoder"),
        )
    assert layout is not None
    unet, vae, text_encoder = (part.float().eval().requires_grad_(False) for part in parts)
    if unet.config.addition_embed_type or unet.config.in_channels != vae.config.latent_channels:
        raise InputError(f"{path} is not of the SD1.5 family; SDXL and inpainting models do not fit")
    for block in vae.decoder.up_blocks[:-1]:
        block.upsamplers[0] = fold_upsampler(block.upsamplers[0])
    tokenizer = CLIPTokenizer.from_pretrained(layout / "tokenizer", local_files_only=True)
    return Backbone(unet, vae, text_encoder, tokenizer, read_json(layout / "scheduler/scheduler_config.json"))


def load_controlnet(path: Path, backbone: Backbone) -> Any:
    if path.is_file():
        with tempfile.TemporaryDirectory() as layout:
            with torch.device("meta"):
                ControlNetModel.from_unet(backbone.unet, load_weights_from_unet=False).save_config(layout)
            network = ControlNetModel.from_single_file(str(path), config=layout, local_files_only=True)
    else:
        network = _load(ControlNetModel, path)
    for key in ("block_out_channels", "cross_attention_dim"):
        if network.config[key] != backbone.unet.config[key]:
            raise InputError(f"the ControlNet {path} was made for another backbone: its {key} differs")
    return _place(network.eval(), backbone.device, backbone.unet.dtype)


def _place(network: Any, device: torch.device, dtype: torch.dtype) -> Any:
    """Through torch's own `to`: diffusers' warns about every cast."""
    return torch.nn.Module.to(network, device, dtype).to(memory_format=torch.channels_last)


def _load(kind: Any, folder: Path) -> Any:
    weights = sorted(path.name for path in folder.glob("*") if path.suffix in (".safetensors", ".bin"))
    if not weights:
        raise InputError(f"{folder} holds no weights; give a complete model in the diffusers layout")
    full = [name for name in weights if ".fp16." not in name]
    model, report = kind.from_pretrained(
        folder,
        variant=None if full else "fp16",
        use_safetensors=any(name.endswith(".safetensors") for name in full or weights),
        local_files_only=True,
        output_loading_info=True,
    )
    # The libraries would fill these with random numbers, and only log it.
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} weights, such as {missing[0]}; download it again")
    return model
