"""Images from seeds, for one method, prompt and reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from azulejo.diffusion.hints import HINTS
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.sampler import noise_levels, sample, schedule
from azulejo.diffusion.settings import Guides, Hint, Sampling
from azulejo.diffusion.structure import Priors
from azulejo.diffusion.tensors import crop, to_pictures, to_signed, to_unit
from azulejo.diffusion.unet import Denoiser, Hinted
from azulejo.errors import InputError
from azulejo.files.png import Picture
from azulejo.geometry.laying import copy_wedge, surround
from azulejo.geometry.registration import merge_copies

# All count values in the UNet's first feature map.
_CPU_VALUES, _WEIGHTS_PER_VALUE = 2**19, 256
_BYTES_PER_VALUE = 200


@dataclass(frozen=True)
class Subject:
    """What to draw. With a `strength` the reference is reconstructed; else it only gives hints."""

    prompt: str
    size: tuple[int, int]
    group: str = "none"
    laying: str = "none"
    reference: Picture | None = None
    strength: float | None = None


class Generator:
    """Does once all that the seeds share: prompts, the reference's latents and the hints."""

    @torch.no_grad()
    def __init__(
        self,
        backbone: Backbone,
        subject: Subject,
        sampling: Sampling,
        guides: Guides,
        controlnets: Mapping[Hint, Any] | None = None,
    ) -> None:
        self.backbone, self.subject, self.sampling, self.guides = backbone, subject, sampling, guides
        if guides.shrink and guides.shrink.depth >= len(backbone.unet.down_blocks):
            raise InputError(f"shrink.depth must be below {len(backbone.unet.down_blocks)} for this backbone")
        self.priors = Priors(guides.structure, backbone, subject.group, subject.laying) if guides.structure else None
        self.margin = self.priors.margin if self.priors else 0
        reference = self._prepare(subject.reference) if subject.reference is not None else None
        self.posterior = None
        if reference is not None and subject.strength is not None:
            self.posterior = [crop(part, self.margin) for part in backbone.encode(to_signed(reference[None]))]
            if self.priors:
                self.priors.reference = self.posterior[0]
        controls = []
        for control in guides.control:
            if reference is None or controlnets is None:
                raise InputError(f"the {control.hint} hint needs a reference to be drawn from")
            network = controlnets[control.hint]
            hint = to_unit(HINTS[control.hint](reference)[None]).to(backbone.device, network.dtype)
            controls.append(Hinted(network, crop(network.controlnet_cond_embedding(hint), self.margin), control.scale))
        prompts = [sampling.negative_prompt, subject.prompt] if sampling.guidance > 1 else [subject.prompt]
        self.denoiser = Denoiser(backbone.unet, backbone.embed(prompts), controls, self.priors)

    def facts(self) -> dict[str, int]:
        """What the settings came to, for an image's metadata."""
        timesteps = schedule(self.backbone.schedule, self.sampling, self.subject.strength)[1].tolist()
        shrink = self.guides.shrink
        shrunk = sum(shrink.acts(step, len(timesteps), time) for step, time in enumerate(timesteps)) if shrink else 0
        return {"first_timestep": timesteps[0], "steps_run": len(timesteps), "shrunk_steps": shrunk}

    def fitting_batch(self) -> int:
        """As many images as fit half of a GPU's free memory; on a CPU, enough to pay for reading the weights."""
        width, height = self.subject.size
        values = width * height // self.backbone.factor**2 * self.backbone.unet.config.block_out_channels[0]
        if self.backbone.device.type != "cuda":
            return int(max(1, max(_CPU_VALUES, self.backbone.unet.num_parameters() // _WEIGHTS_PER_VALUE) // values))
        per_image = values * _BYTES_PER_VALUE * self.backbone.unet.dtype.itemsize // 2
        return int(min(max(1, torch.cuda.mem_get_info(self.backbone.device)[0] // 2 // per_image), 64))

    def draw(self, seeds: Sequence[int]) -> list[Picture]:
        return self.finished(self.decoded(seeds))

    @torch.inference_mode()
    def decoded(self, seeds: Sequence[int]) -> Tensor:
        """The VAE's output, before any last step in pixels."""
        priors = self.priors
        scheduler, timesteps = schedule(self.backbone.schedule, self.sampling, self.subject.strength)
        # One CPU generator per image, drawn from in diffusers' order, whatever the batch or device.
        sources = [torch.Generator().manual_seed(seed) for seed in seeds]
        start = self.posterior and self.posterior[0] + self.posterior[1] * self._normal(sources)
        latents = priors.noise(self._normal(sources)) if priors else self._normal(sources)
        if start is not None:
            latents = scheduler.add_noise(start, latents, timesteps[:1])
        guidance, shrink = self.sampling.guidance, self.guides.shrink
        if priors is None:
            return self.backbone.decode(sample(self.denoiser, latents, scheduler, timesteps, guidance, shrink))
        replacements = priors.projection.replacements(noise_levels(scheduler, timesteps))
        latents = sample(self.denoiser, latents, scheduler, timesteps, guidance, shrink, priors.project, replacements)
        return priors.projection.decode(latents)

    def finished(self, decoded: Tensor) -> list[Picture]:
        pictures = list(to_pictures(self.priors.projection.finish(decoded) if self.priors else decoded))
        if self.priors and self.priors.settings.exact:
            return [copy_wedge(picture, self.subject.group) for picture in pictures]
        return pictures

    def _prepare(self, reference: Picture) -> Picture:
        """Under structure: the reference with its copies merged, inside its neighbours."""
        priors = self.priors
        if priors and priors.settings.registration:
            reference = merge_copies(reference, self.subject.group)
        if priors and priors.block:
            reference = surround(reference, priors.block, self.margin * self.backbone.factor)
        return reference

    def _normal(self, sources: Sequence[torch.Generator]) -> Tensor:
        width, height = (side // self.backbone.factor for side in self.subject.size)
        shape = (1, self.backbone.vae.config.latent_channels, height, width)
        return torch.cat([torch.randn(shape, generator=source) for source in sources]).to(self.backbone.device)
