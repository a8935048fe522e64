"""The pocket UNet, and one ControlNet that reads all three hints."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from diffusers import AutoencoderKL, ControlNetModel, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import CLIPTextModel, CLIPTokenizer

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.diffusion.hints import HINTS
from azulejo.diffusion.tensors import to_signed, to_unit
from azulejo.files.atomic import replacing, write_json
from azulejo.pocket.captions import caption
from azulejo.pocket.corpus import SIZE, designs_of, without_freehand
from azulejo.pocket.painter.tile import Design
from azulejo.pocket.settings import Recipe
from azulejo.pocket.text import WIDTH
from azulejo.progress import progress

_WRAP_MARGIN = 16
_LEAST_SIGNAL = 0.03
_SCHEDULES: dict[str, dict[str, Any]] = {
    # It ends in pure noise, where SD's own leaks each tile's palette.
    "cosine": {"beta_schedule": "squaredcos_cap_v2", "prediction_type": "v_prediction", "timestep_spacing": "trailing"},
    "sd15": {"beta_schedule": "scaled_linear", "beta_start": 0.00085, "beta_end": 0.012, "set_alpha_to_one": False},
}


@torch.no_grad()
def encode_corpus(pictures: NDArray[np.uint8], vae: Any, recipe: Recipe, path: Path) -> None:
    vae = vae.to(torch.device("cpu"), memory_format=torch.channels_last)
    latents, encoded = [], progress("Pictures encoded", len(pictures))
    for picture, design in zip(pictures, designs_of(pictures), strict=True):
        margin = _WRAP_MARGIN if recipe.circular_padding and design.seamless else 0
        padded = np.pad(picture, ((margin, margin), (margin, margin), (0, 0)), mode="wrap")
        with torch.autocast("cpu", enabled=recipe.bfloat16):
            mean = vae.encode(to_signed(padded[None])).latent_dist.mean[0].float() * vae.config.scaling_factor
        factor = len(padded) // mean.shape[1]
        inside = slice(margin // factor, (margin + SIZE) // factor)
        latents.append(mean[:, inside, inside].half())
        encoded.update()
    with replacing(path) as scratch:
        torch.save(torch.stack(latents), scratch)


def train_unet(
    pictures: NDArray[np.uint8], latents: Tensor, steps: int, recipe: Recipe, model: Path, checkpoint: Checkpoint
) -> None:
    torch.manual_seed(0)
    attending = len(recipe.widths) - 1
    unet = UNet2DConditionModel(
        sample_size=latents.shape[2],
        in_channels=latents.shape[1],
        out_channels=latents.shape[1],
        block_out_channels=recipe.widths,
        down_block_types=("DownBlock2D", *["CrossAttnDownBlock2D"] * attending),
        up_block_types=(*["CrossAttnUpBlock2D"] * attending, "UpBlock2D"),
        layers_per_block=1,
        attention_head_dim=tuple(max(1, width // 32) for width in recipe.widths),
        cross_attention_dim=WIDTH,
        norm_num_groups=8,
        use_linear_projection=True,
    ).to(memory_format=torch.channels_last)
    for name, weight in unet.named_parameters():
        if name.endswith(("conv2.weight", "proj_out.weight", "conv_out.weight")):
            nn.init.zeros_(weight)
    lessons = _Lessons(latents, designs_of(pictures)[: len(without_freehand(pictures))], recipe, model)

    def loss_at(rng: np.random.Generator, progress: float) -> Tensor:
        lesson = lessons.draw(rng, unet)
        return lesson.loss(unet(lesson.noisy, lesson.times, lesson.text).sample)

    fit(unet, loss_at, steps, 2.5e-3, checkpoint, recipe.bfloat16)
    unet.half().save_pretrained(model / "unet")
    lessons.scheduler.save_pretrained(model / "scheduler")
    _write_index(model)


def train_controlnet(
    pictures: NDArray[np.uint8], latents: Tensor, steps: int, recipe: Recipe, model: Path, checkpoint: Checkpoint
) -> None:
    torch.manual_seed(0)
    unet = UNet2DConditionModel.from_pretrained(model / "unet").requires_grad_(False)
    halvings = (SIZE // latents.shape[2]).bit_length() - 1
    controlnet = ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=(8, 16, *[32] * (halvings - 1)))
    # Starting this layer at zero too, as stock does, leaves the hint unread for thousands of steps.
    for layer in controlnet.controlnet_cond_embedding.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    both = nn.ModuleList([unet, controlnet]).to(memory_format=torch.channels_last)
    lessons = _Lessons(latents, designs_of(pictures), recipe, model)
    kinds = list(HINTS.values())

    def loss_at(rng: np.random.Generator, progress: float) -> Tensor:
        lesson = lessons.draw(rng, both)
        hints = [kinds[row % len(kinds)](pictures[index]) for row, index in enumerate(lesson.indices)]
        inputs = (lesson.noisy, lesson.times, lesson.text)
        down, middle = controlnet(*inputs, to_unit(np.stack(hints)), return_dict=False)
        predicted = unet(*inputs, down_block_additional_residuals=down, mid_block_additional_residual=middle)
        return lesson.loss(predicted.sample)

    fit(controlnet, loss_at, steps, 2.5e-3, checkpoint, recipe.bfloat16)
    controlnet.half().save_pretrained(model / "controlnet")


@dataclass
class _Lesson:
    indices: NDArray[np.int64]
    noisy: Tensor
    times: Tensor
    text: Tensor
    target: Tensor
    weights: Tensor

    def loss(self, predicted: Tensor) -> Tensor:
        return (self.weights * (predicted.float() - self.target).square().mean((1, 2, 3))).mean()


class _Lessons:
    """Batches of noisy latents, of these designs. Under circular padding, seamless tiles have batches of their own."""

    def __init__(self, latents: Tensor, designs: list[Design], recipe: Recipe, model: Path) -> None:
        self.latents, self.designs, self.batch = latents, designs, recipe.batch
        self.seamless = np.array([recipe.circular_padding and design.seamless for design in self.designs])
        self.tokenizer = CLIPTokenizer.from_pretrained(model / "tokenizer")
        self.encoder = CLIPTextModel.from_pretrained(model / "text_encoder", dtype=torch.float32).requires_grad_(False)
        self.scheduler = DDIMScheduler(**_SCHEDULES[recipe.schedule], clip_sample=False, steps_offset=1)

    def draw(self, rng: np.random.Generator, network: nn.Module) -> _Lesson:
        wrapped = rng.random() < self.seamless.mean()
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1):
                layer.padding_mode = "circular" if wrapped else "zeros"
        indices = rng.choice(np.flatnonzero(self.seamless == wrapped), self.batch)
        texts = [caption(self.designs[index], rng)[0] for index in indices]
        ids = self.tokenizer(texts, padding="max_length", truncation=True, return_tensors="pt").input_ids
        clean = self.latents[indices].float()
        noise = torch.randn_like(clean)
        # Stratified, and leaning towards high noise, where the layout is decided.
        times = torch.from_numpy(1000 * ((rng.permutation(self.batch) + rng.random()) / self.batch) ** 0.7).long()
        noisy = self.scheduler.add_noise(clean, noise, times).contiguous(memory_format=torch.channels_last)
        if self.scheduler.config.prediction_type == "v_prediction":
            target, weights = self.scheduler.get_velocity(clean, noise, times), torch.ones(self.batch)
        else:
            # Weighted as an error in velocity, or a small UNet never learns a layout.
            target, weights = noise, 1 / self.scheduler.alphas_cumprod[times].clamp(min=_LEAST_SIGNAL)
        return _Lesson(indices, noisy, times, self.encoder(ids)[0], target, weights)


def _write_index(model: Path) -> None:
    parts = {"scheduler": DDIMScheduler, "text_encoder": CLIPTextModel, "tokenizer": CLIPTokenizer}
    parts |= {"unet": UNet2DConditionModel, "vae": AutoencoderKL}
    index = {name: [part.__module__.split(".")[0], part.__name__] for name, part in parts.items()}
    absent = {"safety_checker": [None, None], "feature_extractor": [None, None], "requires_safety_checker": False}
    write_json(model / "model_index.json", {"_class_name": StableDiffusionPipeline.__name__, **index, **absent})
