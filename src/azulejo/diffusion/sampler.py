"""The one sampling loop."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from diffusers import DDIMScheduler, DPMSolverMultistepScheduler
from torch import Tensor

from azulejo.diffusion.settings import Sampling, Shrink
from azulejo.diffusion.unet import Denoiser

_SCHEDULERS = {"ddim": DDIMScheduler, "dpm": DPMSolverMultistepScheduler}


def schedule(config: dict[str, Any], sampling: Sampling, strength: float | None) -> tuple[Any, Tensor]:
    """A fresh scheduler with the model's own betas, and the timesteps that this strength runs."""
    kind = _SCHEDULERS[sampling.scheduler]
    known = kind.extract_init_dict(dict(config))[0]
    scheduler = kind(**{"timestep_spacing": "leading", **known})
    if sampling.scheduler == "ddim":
        scheduler.register_to_config(clip_sample=False)
    scheduler.set_timesteps(sampling.steps)
    return scheduler, scheduler.timesteps[sampling.steps - sampling.steps_at(strength) :]


def sample(
    denoiser: Denoiser,
    latents: Tensor,
    scheduler: Any,
    timesteps: Tensor,
    guidance: float,
    shrink: Shrink | None = None,
    correct: Callable[[Tensor], Tensor] | None = None,
    replace_at: Mapping[int, Callable[[Tensor], Tensor]] | None = None,
) -> Tensor:
    """The latents after classifier-free guidance (Ho and Salimans 2022).

    `correct` amends every estimate of the clean latents, and so steers the path a little at each step. A function in
    `replace_at` acts at its one step, so the noisy latents move with the estimate and keep only their noise.
    """
    for step, timestep in enumerate(timesteps):
        shrunk = shrink is not None and shrink.acts(step, len(timesteps), int(timestep))
        with denoiser.stages.at_step(denoiser.networks, step / len(timesteps)):
            predictions = denoiser(latents, timestep, shrink if shrunk else None)
        prediction = torch.lerp(predictions[0], predictions[-1], guidance)
        signal, from_latents, from_prediction = _clean_estimate(scheduler, int(timestep))
        clean = from_latents * latents + from_prediction * prediction
        if replace_at and step in replace_at:
            change = replace_at[step](clean) - clean
            latents, clean = latents + signal * change, clean + change
            prediction = (clean - from_latents * latents) / from_prediction
            # A multistep solver would take the jump for a trend, and overshoot.
            for earlier in getattr(scheduler, "model_outputs", ()):
                if earlier is not None:
                    earlier += change
        if correct:
            prediction = prediction + (correct(clean) - clean) / from_prediction
        latents = scheduler.step(prediction, timestep, latents).prev_sample
    return latents


def noise_levels(scheduler: Any, timesteps: Tensor) -> list[float]:
    """At each timestep, the noise's deviation over the signal's scale. It means the same under any schedule."""
    power = scheduler.alphas_cumprod[timesteps]
    return list(((1 - power) / power).sqrt().tolist())


def _clean_estimate(scheduler: Any, timestep: int) -> tuple[float, float, float]:
    """The signal's scale, then the weights of the latents and of the prediction in the estimate of the clean ones."""
    power = float(scheduler.alphas_cumprod[timestep])
    signal, noise = power**0.5, (1 - power) ** 0.5
    if scheduler.config.prediction_type == "v_prediction":
        return signal, signal, -noise
    return signal, 1 / signal, -noise / signal
