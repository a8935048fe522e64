"""Masked diffusion: drawing a loss while the rest of the tile is held in place."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from azulejo.diffusion.models import Backbone
from azulejo.diffusion.sampler import sample, schedule
from azulejo.diffusion.settings import Sampling
from azulejo.diffusion.tensors import to_pictures, to_signed
from azulejo.diffusion.unet import Denoiser
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp

# The flooded loss keeps its colour at this strength, and loses its smoothness.
_STRENGTH = 0.7


@torch.inference_mode()
def inpaint(
    backbone: Backbone,
    prompt: str,
    sampling: Sampling,
    side: int | None,
    seed: int,
    picture: Picture,
    unknown: NDArray[np.bool_],
) -> Picture:
    """Works at `side` px, or at the backbone's own size, and returns the picture's size."""
    height, width = unknown.shape
    size = quads.bucket(width / height, side or backbone.native_size)
    known = backbone.encode(to_signed(warp.resize(picture, size)[None]))[0]
    covered = cv2.resize(unknown.astype(np.float32), (known.shape[3], known.shape[2]), interpolation=cv2.INTER_AREA)
    free = torch.from_numpy(covered > 0).to(backbone.device)
    scheduler, timesteps = schedule(backbone.schedule, sampling, max(_STRENGTH, 1 / sampling.steps))
    noise = torch.randn(known.shape, generator=torch.Generator().manual_seed(seed)).to(backbone.device)
    denoiser = Denoiser(backbone, backbone.embed([sampling.negative_prompt, prompt])[:, None])
    start = scheduler.add_noise(known, noise, timesteps[:1])
    latents = sample(
        denoiser, start, scheduler, timesteps, sampling.guidance, correct=lambda clean: clean.where(free, known)
    )
    decoded = backbone.decode(latents)
    if not decoded.isfinite().all():
        raise FloatingPointError("the backbone gave non-finite values; turn half precision off")
    return warp.resize(to_pictures(decoded)[0], (width, height))
