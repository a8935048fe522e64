"""The usual way: stock diffusers pipelines, called as their docs show. Tests check against these too."""

from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
from PIL import Image

from azulejo.diffusion.generator import Subject
from azulejo.diffusion.hints import HINTS
from azulejo.diffusion.settings import Guides, Sampling
from azulejo.files.png import Picture


def pipeline(
    model: Path,
    subject: Subject,
    guides: Guides,
    controlnet: Path | None = None,
    adapter: Path | None = None,
    dtype: torch.dtype = torch.float32,
) -> Any:
    name = "StableDiffusion" + "ControlNet" * bool(guides.control) + "Img2Img" * bool(subject.strength) + "Pipeline"
    networks = [diffusers.ControlNetModel.from_pretrained(controlnet, dtype=dtype) for _ in guides.control]
    parts = {"controlnet": networks if len(networks) > 1 else networks[0]} if networks else {}
    loaded = getattr(diffusers, name).from_pretrained(
        model, dtype=dtype, safety_checker=None, feature_extractor=None, **parts
    )
    loaded.scheduler = diffusers.DDIMScheduler.from_config(loaded.scheduler.config)
    loaded.set_progress_bar_config(disable=True)
    if adapter:
        loaded.load_lora_weights(adapter.parent, weight_name=adapter.name)
    return loaded


def draw_batch(loaded: Any, subject: Subject, sampling: Sampling, guides: Guides, seeds: list[int]) -> list[Picture]:
    given: dict[str, Any] = {"width": subject.size[0], "height": subject.size[1]}
    if subject.reference is not None and subject.strength:
        given = {"image": Image.fromarray(subject.reference), "strength": subject.strength}
    if subject.reference is not None and guides.control:
        hints = [Image.fromarray(HINTS[control.hint](subject.reference)) for control in guides.control]
        scales = [float(control.scale) for control in guides.control]
        given["control_image" if subject.strength else "image"] = hints if len(hints) > 1 else hints[0]
        given["controlnet_conditioning_scale"] = scales if len(scales) > 1 else scales[0]
    drawn = loaded(
        subject.prompt,
        num_inference_steps=sampling.steps,
        guidance_scale=sampling.guidance,
        num_images_per_prompt=len(seeds),
        generator=[torch.Generator().manual_seed(seed) for seed in seeds],
        **given,
    )
    return [np.array(image) for image in drawn.images]


def draw(loaded: Any, subject: Subject, sampling: Sampling, guides: Guides, seed: int) -> Picture:
    return draw_batch(loaded, subject, sampling, guides, [seed])[0]
