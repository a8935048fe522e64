"""The denoising loss on tiles that a LoRA never saw."""

from collections.abc import Sequence

import torch
from diffusers import DDPMScheduler

from azulejo.diffusion.models import Backbone
from azulejo.diffusion.tensors import to_signed
from azulejo.files.png import Picture

TIMESTEPS = 16
_BATCH = 4


@torch.inference_mode()
def validation_loss(backbone: Backbone, tiles: Sequence[tuple[Picture, str]]) -> float:
    """The mean squared error over pictures with their captions, at evenly spread timesteps and with fixed noise."""
    scheduler, source, errors = DDPMScheduler.from_config(backbone.schedule), torch.Generator().manual_seed(0), []
    spread = ((torch.arange(TIMESTEPS) + 0.5) * scheduler.config.num_train_timesteps / TIMESTEPS).long()
    for picture, caption in tiles:
        clean = backbone.encode(to_signed(picture[None]))[0].expand(_BATCH, -1, -1, -1)
        text = backbone.embed([caption]).expand(_BATCH, -1, -1).to(backbone.unet.dtype)
        for times in spread.to(backbone.device).split(_BATCH):
            noise = torch.randn(clean.shape, generator=source).to(backbone.device)
            velocity = scheduler.config.prediction_type == "v_prediction"
            target = scheduler.get_velocity(clean, noise, times) if velocity else noise
            noisy = scheduler.add_noise(clean, noise, times).to(backbone.unet.dtype)
            errors.append((backbone.unet(noisy, times, text).sample.float() - target).square().mean())
    return float(torch.stack(errors).mean())
