"""The pocket UNet, and one ControlNet that reads all three hints."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from diffusers import AutoencoderKL, ControlNetModel, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import CLIPTextModel, CLIPTokenizer

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.hints import HINTS
from azulejo.diffusion.tensors import to_signed, to_unit
from azulejo.files.atomic import replacing, write_json
from azulejo.pocket.captions import caption
from azulejo.pocket.corpus import SIZE, design_at
from azulejo.pocket.fit import fit
from azulejo.pocket.text import WIDTH

_BATCH = 12
_WRAP_MARGIN = 16


@torch.no_grad()
def encode_corpus(pictures: NDArray[np.uint8], model: Path, path: Path) -> None:
    vae = AutoencoderKL.from_pretrained(model / "vae").to(memory_format=torch.channels_last)
    latents = []
    for index, picture in enumerate(pictures):
        margin = _WRAP_MARGIN * design_at(index).seamless
        padded = np.pad(picture, ((margin, margin), (margin, margin), (0, 0)), mode="wrap")
        inside = slice(margin // 4, (margin + SIZE) // 4)
        latents.append(vae.encode(to_signed(padded[None])).latent_dist.mean[0, :, inside, inside].half())
    with replacing(path) as scratch:
        torch.save(torch.stack(latents), scratch)


def train_unet(latents: Tensor, steps: int, model: Path, checkpoint: Checkpoint) -> None:
    torch.manual_seed(0)
    unet = UNet2DConditionModel(
        sample_size=SIZE // 4,
        in_channels=latents.shape[1],
        out_channels=latents.shape[1],
        block_out_channels=(32, 64, 128),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        attention_head_dim=(1, 2, 4),
        cross_attention_dim=WIDTH,
        norm_num_groups=8,
        use_linear_projection=True,
    ).to(memory_format=torch.channels_last)
    for name, weight in unet.named_parameters():
        if name.endswith(("conv2.weight", "proj_out.weight", "conv_out.weight")):
            nn.init.zeros_(weight)
    lessons = _Lessons(latents, model)

    def loss_at(rng: np.random.Generator, progress: float) -> Tensor:
        lesson = lessons.draw(rng, unet)
        return nn.functional.mse_loss(unet(lesson.noisy, lesson.times, lesson.text).sample, lesson.velocity)

    fit(unet, loss_at, steps, 2.5e-3, checkpoint)
    unet.half().save_pretrained(model / "unet")
    lessons.scheduler.save_pretrained(model / "scheduler")
    _write_index(model)


def train_controlnet(
    pictures: NDArray[np.uint8], latents: Tensor, steps: int, model: Path, checkpoint: Checkpoint
) -> None:
    torch.manual_seed(0)
    unet = UNet2DConditionModel.from_pretrained(model / "unet").requires_grad_(False)
    controlnet = ControlNetModel.from_unet(unet, conditioning_embedding_out_channels=(8, 16, 32))
    # Starting this layer at zero too, as stock does, leaves the hint unread for thousands of steps.
    for layer in controlnet.controlnet_cond_embedding.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    both = nn.ModuleList([unet, controlnet]).to(memory_format=torch.channels_last)
    lessons = _Lessons(latents, model)
    kinds = list(HINTS.values())

    def loss_at(rng: np.random.Generator, progress: float) -> Tensor:
        lesson = lessons.draw(rng, both)
        hints = [kinds[row % len(kinds)](pictures[index]) for row, index in enumerate(lesson.indices)]
        inputs = (lesson.noisy, lesson.times, lesson.text)
        down, middle = controlnet(*inputs, to_unit(np.stack(hints)), return_dict=False)
        predicted = unet(*inputs, down_block_additional_residuals=down, mid_block_additional_residual=middle)
        return nn.functional.mse_loss(predicted.sample, lesson.velocity)

    fit(controlnet, loss_at, steps, 2.5e-3, checkpoint)
    controlnet.half().save_pretrained(model / "controlnet")


@dataclass
class _Lesson:
    indices: NDArray[np.int64]
    noisy: Tensor
    times: Tensor
    text: Tensor
    velocity: Tensor


class _Lessons:
    """Batches of noisy latents. Seamless tiles come in batches of their own, under circular padding."""

    def __init__(self, latents: Tensor, model: Path) -> None:
        self.latents = latents
        self.designs = [design_at(index) for index in range(len(latents))]
        self.seamless = np.array([design.seamless for design in self.designs])
        self.tokenizer = CLIPTokenizer.from_pretrained(model / "tokenizer")
        self.encoder = CLIPTextModel.from_pretrained(model / "text_encoder", dtype=torch.float32).requires_grad_(False)
        # The cosine schedule ends in pure noise; SD's own would leak each tile's palette.
        self.scheduler = DDIMScheduler(
            beta_schedule="squaredcos_cap_v2",
            prediction_type="v_prediction",
            timestep_spacing="trailing",
            clip_sample=False,
            steps_offset=1,
        )

    def draw(self, rng: np.random.Generator, network: nn.Module) -> _Lesson:
        wrapped = rng.random() < self.seamless.mean()
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size != (1, 1):
                layer.padding_mode = "circular" if wrapped else "zeros"
        indices = rng.choice(np.flatnonzero(self.seamless == wrapped), _BATCH)
        texts = [caption(self.designs[index], rng)[0] for index in indices]
        ids = self.tokenizer(texts, padding="max_length", truncation=True, return_tensors="pt").input_ids
        clean = self.latents[indices].float()
        noise = torch.randn_like(clean)
        # Stratified, and leaning towards high noise, where the layout is decided.
        times = torch.from_numpy(1000 * ((rng.permutation(_BATCH) + rng.random()) / _BATCH) ** 0.7).long()
        noisy = self.scheduler.add_noise(clean, noise, times).contiguous(memory_format=torch.channels_last)
        return _Lesson(indices, noisy, times, self.encoder(ids)[0], self.scheduler.get_velocity(clean, noise, times))


def _write_index(model: Path) -> None:
    parts = {"scheduler": DDIMScheduler, "text_encoder": CLIPTextModel, "tokenizer": CLIPTokenizer}
    parts |= {"unet": UNet2DConditionModel, "vae": AutoencoderKL}
    index = {name: [part.__module__.split(".")[0], part.__name__] for name, part in parts.items()}
    absent = {"safety_checker": [None, None], "feature_extractor": [None, None], "requires_safety_checker": False}
    write_json(model / "model_index.json", {"_class_name": StableDiffusionPipeline.__name__, **index, **absent})
