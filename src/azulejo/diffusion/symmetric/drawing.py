"""Tiles from seeds, by the symmetric UNet."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor

from azulejo.compute import Batches
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.settings import LARGEST_BATCH, Sampling
from azulejo.diffusion.symmetric.busyness import busyness, offset_at
from azulejo.diffusion.symmetric.groups import DIAGONAL_GROUPS, working_side
from azulejo.diffusion.symmetric.model import (
    SymmetricModel,
    load_model,
    mirrored_if_antidiagonal,
    network_group,
    prepared,
)
from azulejo.diffusion.symmetric.sampler import noise_levels, sample
from azulejo.diffusion.symmetric.symmetry import CHANNELS, Symmetry
from azulejo.diffusion.symmetric.words import BLOCK, words_in
from azulejo.diffusion.tensors import to_pictures
from azulejo.files.png import Picture
from azulejo.geometry.laying import copy_wedge
from azulejo.geometry.warp import resize

_PIXELS_PER_LATENT = 4
_CPU_BATCH = 4
_LUMA = (0.299, 0.587, 0.114)
# Enough noise to hide that a quadrant was enlarged, and little enough to keep its shapes.
_SHARPENING_STRENGTH = 0.3
# As in the dynamic thresholding of Saharia et al. (2022).
_UNCLIPPED_SHARE = 0.995


class SymmetricGenerator:
    """Draws its subject, and any others of the same form."""

    def __init__(self, model: SymmetricModel, subject: Subject, sampling: Sampling) -> None:
        self.model, self.subject, self.sampling = model, subject, sampling
        self.side, self.group = working_side(subject.size[0]), network_group(subject.group)
        self.reference_latents = cache(self._reference_latents)

    def facts(self) -> dict[str, int]:
        """What the settings came to, for an image's metadata."""
        strength = self.subject.strength
        steps = max(1, self.sampling.steps_at(strength))
        if self._starts_as_block:
            steps += max(1, self.sampling.steps_at(_SHARPENING_STRENGTH))
        return {"first_timestep": round(999 * (strength or 1)), "steps_run": steps, "shrunk_steps": 0}

    def draw_all(
        self, seeds: Sequence[int], subjects: Sequence[Subject] = (), batch_size: int | None = None
    ) -> Iterator[Picture]:
        """Of its own subject, or of one subject for each seed."""
        pairs = list(zip(seeds, subjects or [self.subject] * len(seeds), strict=True))
        batches = Batches(batch_size or (_CPU_BATCH if self.model.device.type == "cpu" else LARGEST_BATCH))
        return batches.over(pairs, lambda some: self._draw(*zip(*some, strict=True)))

    @property
    def _starts_as_block(self) -> bool:
        """A diagonal tile's layout is drawn as a block of four, whose quadrant is then enlarged and sharpened.

        The tile itself is too wide for the network to keep a layout together.
        """
        return self.subject.strength is None and self.group in DIAGONAL_GROUPS

    @torch.inference_mode()
    def _draw(self, seeds: Sequence[int], subjects: Sequence[Subject]) -> list[Picture]:
        # One CPU generator per image, so that its noise is the same in any batch and on any device.
        sources = [torch.Generator().manual_seed(seed) for seed in seeds]
        words, strength = [words_in(subject.prompt) for subject in subjects], self.subject.strength
        start = None if strength is None else torch.stack(list(map(self.reference_latents, subjects)))
        if self._starts_as_block:
            blocks = self._denoised("d4", [BLOCK], words, sources)
            start, strength = torch.stack(list(map(self._enlarged_quadrant, blocks))), _SHARPENING_STRENGTH
        return list(map(self._picture, self._denoised(self.group, [], words, sources, start, strength)))

    def _denoised(
        self,
        group: str,
        marks: list[str],
        words: Sequence[Sequence[str]],
        sources: Sequence[torch.Generator],
        start: Tensor | None = None,
        strength: float | None = None,
    ) -> Tensor:
        """Latents with this group's symmetry: from noise alone, or from `start` with the noise of `strength`."""
        network, guide, sampling = self.model.network, self.model.guide, self.sampling
        symmetry = Symmetry(group, self.side // _PIXELS_PER_LATENT, self.model.device)
        busy = self._chosen_busyness(sources) if start is None else busyness(start)
        wanted = network.bags(([group, *marks, *prompt] for prompt in words), busy)
        # Told none of the prompt, a guide would exaggerate its colours; told all, it would not hold them.
        unwanted = guide.bags([[group, *marks, *words_in(sampling.negative_prompt)]] * len(words), busy).lerp(
            wanted, 0.5
        )
        every_tile = torch.ones(len(words), dtype=torch.bool, device=symmetry.device)
        # The more of the picture is given, the less guidance may change it.
        push = (sampling.guidance - 1) * (strength or 1)

        def denoise(noisy: Tensor, level: float) -> Tensor:
            """Steered away from what a worse version of the network would draw (Karras et al. 2024)."""
            levels = torch.full((len(noisy),), level, device=symmetry.device)
            estimate: Tensor = network(noisy, levels, wanted, symmetry, short_sighted=~every_tile)
            if not push:
                return estimate
            lead = estimate - guide(noisy, levels, unwanted, symmetry, short_sighted=every_tile)
            # Its mean would tint the whole tile.
            lead -= lead.mean((2, 3), keepdim=True)
            return estimate + push * lead

        def noise() -> Tensor:
            plain = [torch.randn((CHANNELS, symmetry.side, symmetry.side), generator=source) for source in sources]
            return symmetry.noise(torch.stack(plain).to(symmetry.device))

        levels = noise_levels(sampling.steps_at(strength), strength)
        noisy = levels[0] * noise()
        return sample(denoise, noisy if start is None else noisy + symmetry.copy_wedge(start), levels, noise)

    def _chosen_busyness(self, sources: Sequence[torch.Generator]) -> Tensor:
        usual = torch.tensor(self.model.network.usual_busyness) + offset_at(self.side)
        return torch.stack([usual[torch.randint(len(usual), (), generator=source)] for source in sources])

    def _reference_latents(self, subject: Subject) -> Tensor:
        assert subject.reference is not None
        return self.model.encode(prepared(subject.reference, subject.group, self.side))

    def _enlarged_quadrant(self, block: Tensor) -> Tensor:
        quadrant = self._decoded(block)[self.side // 2 :, self.side // 2 :]
        return self.model.encode(resize(quadrant, (self.side, self.side)))

    def _decoded(self, latents: Tensor) -> Picture:
        """Full guidance overshoots black and white. Clipping would burn the colours, so the contrast is lowered."""
        pixels = self.model.decode(latents)
        if self.subject.strength is None:
            luma = torch.tensordot(pixels.new_tensor(_LUMA), pixels, 1)
            pixels = pixels / luma.abs().quantile(_UNCLIPPED_SHARE).clamp(min=1)
        picture: Picture = to_pictures(pixels[None])[0]
        return picture

    def _picture(self, latents: Tensor) -> Picture:
        group = self.subject.group
        picture = resize(mirrored_if_antidiagonal(self._decoded(latents), group), self.subject.size)
        # The copies differ by rounding alone.
        return copy_wedge(picture, group)


def load_generators(
    pretrained: Path, fine_tuned: Path | None, device: torch.device
) -> Callable[[Subject, Sampling], SymmetricGenerator]:
    """Load the model, and return a function that makes a generator with it."""
    return partial(SymmetricGenerator, load_model(pretrained, fine_tuned, device))
