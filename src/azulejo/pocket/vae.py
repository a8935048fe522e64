"""The pocket autoencoder.

It trains on small crops with GroupNorm taken out, because statistics of a crop do not carry over to
a whole tile and drain its colour. `_with_inert_norms` then writes the same function as a stock
`AutoencoderKL`. It is exactly equivariant: a symmetric latent decodes to a symmetric tile.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from diffusers import AutoencoderKL
from numpy.typing import NDArray
from torch import Tensor, nn

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.diffusion.tensors import to_signed
from azulejo.geometry.square import MOVES
from azulejo.pocket import equivariance
from azulejo.pocket.corpus import SIZE

# Four plain channels, and two that turn like a gradient.
_LATENT = equivariance.joined(equivariance.scalars(4), equivariance.vector())
_CHANNELS = _LATENT.shape[1]
_WIDTHS = (14, 30, 46)
_CROP = 32
_BATCH = 16
# For the decoder's second training: crops wider than its reach, and how much a ripple on flat glaze counts.
_WIDE_CROP, _WIDE_BATCH, _RIPPLE_WEIGHT = 96, 3, 20
# The most that flat glaze varies within five pixels, on the scale of -1 to 1.
_FLAT = 0.08
_BALLAST = 256.0
_TO_LUMA_CHROMA = torch.tensor([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])


def train_vae(pictures: NDArray[np.uint8], steps: int, folder: Path, checkpoint: Checkpoint) -> None:
    torch.manual_seed(0)
    vae = _without_norms()

    def loss_at(rng: np.random.Generator, progress: float) -> Tensor:
        crops = _crops(pictures, rng, _CROP, _BATCH)
        latents = vae.encode(crops).latent_dist.mean
        # Decoding through noise keeps the latent space smooth enough for a small UNet.
        error = vae.decode(latents + 0.08 * torch.randn_like(latents)).sample - crops
        return _misfit(error, 1.2 + 6 * max(0, 1 - 4 * progress)) + 0.01 * latents.square().mean()

    with _equivariant(vae, gain=len(MOVES) ** 0.5):
        fit(vae, loss_at, steps, 4e-3, checkpoint)
    with torch.no_grad():
        _centre_latents(vae, to_signed(pictures[:96]))
    second = Checkpoint(checkpoint.path.with_suffix(".decoder.pt"), checkpoint.key, checkpoint.every_seconds)
    _smooth_decoder(vae, pictures, max(1, steps // 2), second)
    with torch.no_grad():
        _with_inert_norms(vae).half().save_pretrained(folder)


def _smooth_decoder(vae: AutoencoderKL, pictures: NDArray[np.uint8], steps: int, checkpoint: Checkpoint) -> None:
    """The latents ring beside every edge, which a decoder that saw only small crops draws as a lattice."""

    def loss_at(rng: np.random.Generator, _: float) -> Tensor:
        crops = _crops(pictures, rng, _WIDE_CROP, _WIDE_BATCH)
        with torch.no_grad():
            latents = vae.encode(crops).latent_dist.mean
            spread = nn.functional.max_pool2d(crops, 5, 1, 2) + nn.functional.max_pool2d(-crops, 5, 1, 2)
            flat = (spread.amax(1, keepdim=True) < _FLAT).float()
        error = vae.decode(latents + 0.02 * torch.randn_like(latents)).sample - crops
        tint = nn.functional.avg_pool2d(error * flat, 7, 1, 3) / nn.functional.avg_pool2d(flat, 7, 1, 3).clamp(1e-3)
        return _misfit(error, 1.2) + _RIPPLE_WEIGHT * _misfit((error - tint) * flat, 1.2)

    with _equivariant(vae.decoder):
        fit(vae.decoder, loss_at, steps, 6e-4, checkpoint)


def _misfit(error: Tensor, chroma_weight: float) -> Tensor:
    squared = torch.einsum("kc,nchw->nkhw", _TO_LUMA_CHROMA, error).square().mean((0, 2, 3))
    return 10 * (squared[0] + chroma_weight * squared[1:].sum())


@contextmanager
def _equivariant(network: nn.Module, gain: float = 1) -> Iterator[None]:
    """A mean over the moves shrinks random weights, which `gain` makes up for."""
    convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    for layer in convolutions:
        layer.weight.detach().mul_(gain)
        equivariance.constrain(layer, _representation(layer.in_channels), _representation(layer.out_channels))
    yield
    for layer in convolutions:
        equivariance.release(layer)


def _without_norms() -> AutoencoderKL:
    vae = _build(_WIDTHS)
    for name, module in list(vae.named_modules()):
        if isinstance(module, nn.GroupNorm):
            vae.set_submodule(name, nn.Identity())
    return vae


def _build(widths: tuple[int, ...]) -> AutoencoderKL:
    return AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
        block_out_channels=widths,
        latent_channels=_CHANNELS,
        norm_num_groups=1,
        mid_block_add_attention=False,
        sample_size=SIZE,
        scaling_factor=1.0,
    )


def _representation(channels: int) -> equivariance.Representation:
    """What a layer's channels hold follows from their number."""
    posterior = equivariance.joined(_LATENT, equivariance.scalars(_CHANNELS))
    special = {3: equivariance.scalars(3), _CHANNELS: _LATENT, 2 * _CHANNELS: posterior}
    return special[channels] if channels in special else equivariance.oriented(channels)


def _crops(pictures: NDArray[np.uint8], rng: np.random.Generator, size: int, count: int) -> Tensor:
    """Crops, some of them shrunk and faded: real panels are finer and paler than painted ones."""
    crops = []
    for index in rng.integers(len(pictures), size=count):
        side = min(SIZE, int(rng.choice([size, size, size * 3 // 2, size * 2])))
        top, left = rng.integers(SIZE - side + 1, size=2)
        crop = to_signed(pictures[index : index + 1, top : top + side, left : left + side])
        crop = nn.functional.interpolate(crop, size=size, mode="bicubic", antialias=True)
        crops.append(crop.lerp(crop.mean((2, 3), keepdim=True), max(0, rng.uniform(-0.6, 0.6))))
    return torch.cat(crops).contiguous(memory_format=torch.channels_last)


def _centre_latents(vae: AutoencoderKL, batch: Tensor) -> None:
    """Give latents mean 0 and deviation 1 overall, and a posterior that is nearly a point."""
    latents = vae.encode(batch).latent_dist.mean
    mean = torch.from_numpy(_LATENT.mean(0)).float() @ latents.mean((0, 2, 3))
    deviation = (latents - mean[:, None, None]).std()
    channels = len(mean)
    vae.quant_conv.weight[:channels] /= deviation
    vae.quant_conv.bias[:channels] = (vae.quant_conv.bias[:channels] - mean) / deviation
    vae.quant_conv.weight[channels:] = 0
    vae.quant_conv.bias[channels:] = -12
    vae.post_quant_conv.bias += vae.post_quant_conv.weight[..., 0, 0] @ mean
    vae.post_quant_conv.weight *= deviation


def _with_inert_norms(plain: AutoencoderKL) -> AutoencoderKL:
    """Add two ballast channels to every layer, which pin each norm's mean and variance.

    The pair holds plus and minus `_BALLAST`, less half the sum of the other channels. The mean over
    channels is then 0 and the variance all but constant, and the norm's weight undoes the division.
    """
    stock = _build(tuple(width + 2 for width in _WIDTHS))
    for name, layer in stock.named_modules():
        if isinstance(layer, nn.GroupNorm):
            layer.weight.fill_(_BALLAST * (2 / layer.num_channels) ** 0.5)[-2:] = 0
        elif isinstance(layer, nn.Conv2d) and layer.bias is not None:
            source = plain.get_submodule(name)
            outputs, inputs = source.weight.shape[:2]
            layer.weight.zero_()[:outputs, :inputs] = source.weight
            layer.bias[:outputs] = source.bias
            if layer.out_channels > outputs:
                # A resnet's second convolution is added to a path that has its ballast already.
                ballast = 0.0 if name.endswith("conv2") else _BALLAST
                layer.weight[outputs:, :inputs] = -source.weight.sum(0) / 2
                layer.bias[outputs:] = torch.tensor([ballast, -ballast]) - source.bias.sum() / 2
    return stock
