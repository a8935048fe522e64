"""Loading a backbone of the SD1.5 family from local files. Nothing here goes to the network."""

import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from torch import Tensor
from transformers import CLIPTextModel, CLIPTokenizer

from azulejo.diffusion.tensors import to_pictures, to_signed
from azulejo.diffusion.upsampling import fold_upsampler
from azulejo.errors import InputError
from azulejo.files.atomic import read_json
from azulejo.files.png import Picture

# What diffusers assumes where a VAE's config is silent.
_SD_SCALING = 0.18215


@dataclass
class Backbone:
    unet: Any
    vae: Any
    text_encoder: Any
    tokenizer: Any
    schedule: dict[str, Any]
    # The UNet's upsamplers as the sampler folds them, by block. Whatever changes the weights empties it.
    folded: dict[Any, Any] = field(default_factory=dict)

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
        on_device(self.unet, device, dtype)
        on_device(self.vae, device, torch.float32)
        self.text_encoder.to(device)
        self.folded.clear()
        return self

    @torch.no_grad()
    def embed(self, prompts: list[str]) -> Tensor:
        ids = self.tokenizer(prompts, padding="max_length", truncation=True, return_tensors="pt").input_ids
        embedded: Tensor = self.text_encoder(ids.to(self.device))[0]
        return embedded

    @torch.no_grad()
    def encode(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and deviation of the scaled latents."""
        posterior = self.vae.encode(batch.to(self.device, self.vae.dtype)).latent_dist
        scale = self.vae.config.scaling_factor
        return posterior.mean.float() * scale, posterior.std.float() * scale

    @torch.no_grad()
    def decode(self, latents: Tensor) -> Tensor:
        """One at a time: at 512 px each takes as much memory as a whole batch does in the UNet."""
        unscaled = (latents / self.vae.config.scaling_factor).to(self.vae.dtype)
        return torch.cat([self.vae.decode(one).sample for one in unscaled.split(1)]).float()

    def round_trip(self, picture: Picture) -> Picture:
        """What the VAE alone makes of a picture."""
        decoded: Picture = to_pictures(self.decode(self.encode(to_signed(picture[None]))[0]))[0]
        return decoded


def load_backbone(path: Path, layout: Path | None = None, vae_path: Path | None = None) -> Backbone:
    """From a diffusers folder, or from one checkpoint file and a `layout` folder with its configs.

    The VAE at `vae_path` takes the place of the model's own.
    """
    layout = layout if layout and path.is_file() else path
    other_vae = load_vae(vae_path, layout) if vae_path else None
    if path.is_file():
        from diffusers import StableDiffusionPipeline

        pipeline = _load_file(StableDiffusionPipeline, path, layout, safety_checker=None, feature_extractor=None)
        parts = (pipeline.unet, other_vae or pipeline.vae, pipeline.text_encoder)
    else:
        parts = (
            _load(UNet2DConditionModel, path / "unet"),
            other_vae or _load(AutoencoderKL, path / "vae"),
            _load(CLIPTextModel, path / "text_encoder"),
        )
    unet, vae, text_encoder = (part.float().eval().requires_grad_(False) for part in parts)
    if unet.config.addition_embed_type or unet.config.in_channels != unet.config.out_channels:
        raise InputError(f"{path} is not of the SD1.5 family; SDXL and inpainting models do not fit")
    if unet.config.in_channels != vae.config.latent_channels:
        raise InputError(
            f"the VAE {vae_path or path} has {vae.config.latent_channels} latent channels and the UNet takes"
            f" {unet.config.in_channels}; name a VAE made for this backbone"
        )
    fold_decoder(vae)
    tokenizer = CLIPTokenizer.from_pretrained(layout / "tokenizer", local_files_only=True)
    return Backbone(unet, vae, text_encoder, tokenizer, read_json(layout / "scheduler/scheduler_config.json"))


def load_by_role(models: Mapping[str, Path]) -> Backbone:
    """`models` has the `backbone` and, if there are any, the `layout` of a checkpoint file and another `vae`."""
    return load_backbone(models["backbone"], models.get("layout"), models.get("vae"))


def fold_decoder(vae: Any) -> None:
    """Make the VAE's upsamplers quicker, with the same result."""
    for block in vae.decoder.up_blocks[:-1]:
        block.upsamplers[0] = fold_upsampler(block.upsamplers[0])


def load_vae(path: Path, layout: Path | None = None) -> Any:
    """From a diffusers folder, or from one checkpoint file of the same shape as the VAE of the model at `layout`."""
    own = layout / "vae" if layout and (layout / "vae/config.json").exists() else None
    if path.is_file():
        if own is None:
            raise InputError(f"{path} is one file, and the backbone has no VAE to give its shape; name a folder")
        return _load_file(AutoencoderKL, path, own)
    vae = _load(AutoencoderKL, path)
    # SDXL's VAE has the shape of SD1.5's, and another latent space.
    if own and vae.config.scaling_factor != read_json(own / "config.json").get("scaling_factor", _SD_SCALING):
        raise InputError(f"the VAE {path} scales its latents otherwise than the backbone's own; name one made for it")
    return vae


def load_controlnet(path: Path, backbone: Backbone) -> Any:
    if path.is_file():
        with tempfile.TemporaryDirectory() as layout:
            with torch.device("meta"):
                ControlNetModel.from_unet(backbone.unet, load_weights_from_unet=False).save_config(layout)
            network = _load_file(ControlNetModel, path, Path(layout))
    else:
        network = _load(ControlNetModel, path)
    for key in ("block_out_channels", "cross_attention_dim"):
        if network.config[key] != backbone.unet.config[key]:
            raise InputError(f"the ControlNet {path} was made for another backbone: its {key} differs")
    return on_device(network.eval(), backbone.device, backbone.unet.dtype)


def on_device(network: Any, device: torch.device, dtype: torch.dtype) -> Any:
    """Through torch's own `to`: diffusers' warns about every cast."""
    return torch.nn.Module.to(network, device, dtype).to(memory_format=torch.channels_last)


def _load_file(kind: Any, path: Path, layout: Path, **options: Any) -> Any:
    if zipfile.is_zipfile(path) and (objects := torch.serialization.get_unsafe_globals_in_checkpoint(path)):
        raise InputError(
            f"{path} holds Python objects besides its weights ({min(objects)}), and loading those could run any code;"
            f" use {path.stem}.safetensors, which most models publish beside it"
        )
    return kind.from_single_file(str(path), config=str(layout), local_files_only=True, **options)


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
