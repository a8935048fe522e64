"""A symmetric UNet together with the VAE whose latents it draws."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from azulejo.diffusion.models import fold_decoder, load_vae, on_device
from azulejo.diffusion.symmetric.network import SymmetricUNet
from azulejo.diffusion.symmetric.weights import load_networks, save_networks
from azulejo.diffusion.tensors import to_signed
from azulejo.files.png import Picture
from azulejo.files.weights import NETWORK
from azulejo.geometry.registration import line_up
from azulejo.geometry.square import move
from azulejo.geometry.warp import resize


@dataclass
class SymmetricModel:
    network: SymmetricUNet
    # A worse version of the network, from which drawing steers away.
    guide: SymmetricUNet
    vae: Any
    device: torch.device

    @torch.no_grad()
    def encode(self, picture: Picture) -> Tensor:
        """As (channel, row, column)."""
        latents: Tensor = self.vae.encode(to_signed(picture[None]).to(self.device)).latent_dist.mean[0]
        return latents

    @torch.no_grad()
    def decode(self, latents: Tensor) -> Tensor:
        """As (colour, row, column), with -1 for black and 1 for white. Values may lie beyond those."""
        pixels: Tensor = self.vae.decode(latents[None]).sample[0]
        return pixels

    def save(self, folder: Path, record: dict[str, Any]) -> Path:
        return save_networks(self.network, self.guide, folder / NETWORK.files[0], record)


def load_model(pretrained: Path, fine_tuned: Path | None, device: torch.device) -> SymmetricModel:
    """From the pretrained folder, with the weights of a fine-tuned file in place of its own."""
    vae = load_vae(pretrained / "vae").float().eval().requires_grad_(False)
    fold_decoder(vae)
    vae = on_device(vae, device, torch.float32)
    return SymmetricModel(*load_networks(fine_tuned or pretrained / NETWORK.files[0], device), vae, device)


def network_group(group: str) -> str:
    """The network knows one diagonal. A tile with the other is mirrored on its way in and out."""
    return "diag" if group == "antidiag" else group


def mirrored_if_antidiagonal(picture: Picture, group: str) -> Picture:
    return move(picture, "flip_h") if group == "antidiag" else picture


def prepared(picture: Picture, group: str, side: int) -> Picture:
    """A photographed tile as the network takes it: at its side, and with the copies of each stroke lined up."""
    return line_up(mirrored_if_antidiagonal(resize(picture, (side, side)), group), network_group(group))
