"""Images from seeds, by one method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from azulejo.compute import Batches, free_card_bytes
from azulejo.diffusion.hints import HINTS
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.sampler import noise_levels, sample, schedule
from azulejo.diffusion.settings import LARGEST_BATCH, Guides, Hint, Sampling
from azulejo.diffusion.structure import Priors
from azulejo.diffusion.tensors import crop, to_pictures, to_signed, to_unit
from azulejo.diffusion.unet import Denoiser, Hinted
from azulejo.errors import InputError
from azulejo.files.png import Picture
from azulejo.geometry.laying import copy_wedge, surround

# All count values in the UNet's first feature map.
_VALUES_PER_THREAD, _WEIGHTS_PER_VALUE = 2**18, 256
_BYTES_PER_VALUE = 200


@dataclass(frozen=True, eq=False)
class Subject:
    """What to draw. With a `strength` the reference is reconstructed; else it only gives hints."""

    prompt: str
    size: tuple[int, int]
    group: str = "none"
    laying: str = "none"
    reference: Picture | None = None
    strength: float | None = None

    @property
    def form(self) -> tuple[Any, ...]:
        """Subjects of one form can share a batch."""
        return self.size, self.group, self.laying, self.strength


class _Conditions(NamedTuple):
    """What a subject's seeds share."""

    # As (prompt, 1, token, channel).
    prompts: Tensor
    # The mean and deviation of the reference's latents, in img2img.
    posterior: list[Tensor]
    hints: list[Tensor]


class Generator:
    """Draws its subject, and any others of the same form."""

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
        if guides.control and (subject.reference is None or controlnets is None):
            raise InputError(f"the {guides.control[0].hint} hint needs a reference to be drawn from")
        self.networks = [(controlnets or {})[control.hint] for control in guides.control]
        self.priors = Priors(guides.structure, backbone, subject.group, subject.laying) if guides.structure else None
        self.margin = self.priors.margin if self.priors else 0
        self.conditions = {subject: self._conditions(subject)}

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
        if self.backbone.device.type == "cuda":
            per_image = values * _BYTES_PER_VALUE * self.backbone.unet.dtype.itemsize // 2
            images = free_card_bytes(self.backbone.device) // 2 // per_image
        else:
            enough = self.backbone.unet.num_parameters() // _WEIGHTS_PER_VALUE
            images = max(_VALUES_PER_THREAD * torch.get_num_threads(), enough) // values
        return int(min(max(1, images), LARGEST_BATCH))

    def draw_all(
        self, seeds: Sequence[int], subjects: Sequence[Subject] = (), batch_size: int | None = None
    ) -> Iterator[Picture]:
        """The same as `draw`, in batches that fit the device."""
        pairs = list(zip(seeds, subjects or [self.subject] * len(seeds), strict=True))
        return Batches(batch_size or self.fitting_batch()).over(pairs, lambda some: self.draw(*zip(*some, strict=True)))

    def draw(self, seeds: Sequence[int], subjects: Sequence[Subject] = ()) -> list[Picture]:
        """Of its own subject, or of one subject for each seed."""
        return self.finished(self.decoded(seeds, subjects))

    @torch.inference_mode()
    def decoded(self, seeds: Sequence[int], subjects: Sequence[Subject] = ()) -> Tensor:
        """The VAE's output, before any last step in pixels."""
        priors, guidance, shrink = self.priors, self.sampling.guidance, self.guides.shrink
        prompts, posterior, hints = self._joined(subjects or [self.subject])
        controls = list(map(Hinted, self.networks, hints, [control.scale for control in self.guides.control]))
        denoiser = Denoiser(self.backbone, prompts, controls, priors)
        scheduler, timesteps = schedule(self.backbone.schedule, self.sampling, self.subject.strength)
        # One CPU generator per image, drawn from in diffusers' order, whatever the batch or device.
        sources = [torch.Generator().manual_seed(seed) for seed in seeds]
        start = posterior[0] + posterior[1] * self._normal(sources) if posterior else None
        latents = self._normal(sources)
        if priors:
            latents = priors.begin(latents, posterior[0] if posterior else None)
        if start is not None:
            latents = scheduler.add_noise(start, latents, timesteps[:1])
        if priors is None:
            return self.backbone.decode(sample(denoiser, latents, scheduler, timesteps, guidance, shrink))
        replacements = priors.projection.replacements(noise_levels(scheduler, timesteps))
        latents = sample(denoiser, latents, scheduler, timesteps, guidance, shrink, priors.project, replacements)
        return priors.projection.decode(latents)

    def finished(self, decoded: Tensor) -> list[Picture]:
        pictures = list(to_pictures(self.priors.projection.finish(decoded) if self.priors else decoded))
        if self.priors and self.priors.settings.exact:
            return [copy_wedge(picture, self.subject.group) for picture in pictures]
        return pictures

    @torch.no_grad()
    def _conditions(self, subject: Subject) -> _Conditions:
        backbone, sampling, posterior, hints = self.backbone, self.sampling, [], []
        if subject.reference is not None:
            reference = self._prepare(subject.reference)
            if subject.strength is not None:
                posterior = [crop(part, self.margin) for part in backbone.encode(to_signed(reference[None]))]
            for control, network in zip(self.guides.control, self.networks, strict=True):
                hint = to_unit(HINTS[control.hint](reference)[None]).to(backbone.device, network.dtype)
                hints.append(crop(network.controlnet_cond_embedding(hint), self.margin))
        prompts = [sampling.negative_prompt, subject.prompt] if sampling.guidance > 1 else [subject.prompt]
        return _Conditions(backbone.embed(prompts)[:, None], posterior, hints)

    def _joined(self, subjects: Sequence[Subject]) -> _Conditions:
        """With a row for each image, or one for all where they have one subject."""
        self.conditions = {one: self.conditions.get(one) or self._conditions(one) for one in dict.fromkeys(subjects)}
        if len(self.conditions) == 1:
            return self.conditions[subjects[0]]
        prompts, posteriors, hints = zip(*(self.conditions[one] for one in subjects), strict=True)
        by_part = (list(map(torch.cat, zip(*rows, strict=True))) for rows in (posteriors, hints))
        return _Conditions(torch.cat(prompts, dim=1), *by_part)

    def _prepare(self, reference: Picture) -> Picture:
        """Under structure: the reference with its copies in line, inside its neighbours."""
        priors = self.priors
        if priors and priors.settings.registration:
            reference = priors.projection.registered(reference)
        if priors and priors.block:
            reference = surround(reference, priors.block, self.margin * self.backbone.factor)
        return reference

    def _normal(self, sources: Sequence[torch.Generator]) -> Tensor:
        width, height = (side // self.backbone.factor for side in self.subject.size)
        shape = (1, self.backbone.vae.config.latent_channels, height, width)
        return torch.cat([torch.randn(shape, generator=source) for source in sources]).to(self.backbone.device)
