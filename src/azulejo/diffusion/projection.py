"""Holding a tile to its symmetry and its seams: in latents where the VAE allows, and else through pixels."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from azulejo.diffusion.folding import fold, richest_sectors
from azulejo.diffusion.latent_moves import LatentMoves
from azulejo.diffusion.models import Backbone
from azulejo.diffusion.settings import Structure
from azulejo.diffusion.tensors import crop
from azulejo.files.png import Picture
from azulejo.geometry.laying import Module, closed_by_symmetry
from azulejo.geometry.registration import line_up, merge_copies
from azulejo.geometry.square import GROUPS

# Latents of the neighbours that the VAE and the hints get to see.
_MARGIN = 4
# Symmetric noise splits into broad waves and grain at this sigma, as a share of the side. The waves lose
# `_DAMPING` for each doubling of the group. All three offset the mean over moved latents, and act only with it.
_BROAD, _DAMPING, _GRAIN = 0.02, 0.3, 1.15
# Noise levels at which the layout has formed, the strokes have, and only the grain is left.
_FOLDING_LEVELS = (1.7, 0.9, 0.3)
# A fold costs up to three denoising steps, so this many steps pay for one.
_STEPS_PER_FOLD = 4
# As shares of the side: how far a fold fades while the UNet can still mend the blur, and in the last pixel step.
_FEATHER, _LAST_FEATHER = 1 / 64, 1 / 160
# In pixels. Under it, the two lines that touch hardly mix, and the seam stays.
_LEAST_FEATHER = 0.8
# A latent stays as it is if this share of its pixels did.
_UNTOUCHED = 0.95


def projection_for(backbone: Backbone, settings: Structure, group: str, block: Module | None) -> "Projection":
    """The cheaper way, if this VAE is measured to commute with every move of the group and of the laying."""
    moves, laid = LatentMoves(backbone), [name for row in block for name in row] if block and settings.padding else []
    if moves.commute([*GROUPS[group], *laid]):
        return InLatents(moves, settings, group, block)
    return ThroughPixels(backbone, settings, group, block)


class InLatents:
    """Each estimate becomes its mean over the group, and the VAE sees a margin of the true neighbours."""

    def __init__(self, moves: LatentMoves, settings: Structure, group: str, block: Module | None) -> None:
        self.moves, self.backbone, self.settings, self.group, self.block = moves, moves.backbone, settings, group, block
        self.margin = _MARGIN if block and settings.padding else 0
        # Plain repetition needs no move, so any VAE gets here. One that is not exact leaves a faint line at the seam.
        self.fades_seams = bool(self.margin) and not moves.commute(["rot180"])

    def registered(self, reference: Picture) -> Picture:
        """The median of the reference's copies, which stays sharper than their mean in latents."""
        return merge_copies(reference, self.group)

    def starting_noise(self, noise: Tensor, from_reference: bool) -> Tensor:
        if not self.settings.symmetric_noise or self.group == "none":
            return noise
        symmetric = self.moves.symmetrise_noise(noise, self.group)
        if from_reference:
            return symmetric
        # Copies add up in the broad waves, which the UNet would take for a garish palette, and
        # projection smooths the grain away. With a reference, both come from the tile.
        broad = _broad_waves(symmetric)
        return (1 - _DAMPING * math.log2(len(GROUPS[self.group]))) * broad + _GRAIN * (symmetric - broad)

    def amend(self, clean: Tensor) -> Tensor:
        return clean.lerp(self.moves.symmetrise(clean, self.group), self.settings.projection)

    def replacements(self, levels: Sequence[float]) -> dict[int, Callable[[Tensor], Tensor]]:
        return {}

    def decode(self, latents: Tensor) -> Tensor:
        if self.margin and self.block:
            latents = self.moves.surround(latents, self.block, self.margin)
        return crop(self.backbone.decode(latents), self.margin * self.backbone.factor)

    def finish(self, tiles: Tensor) -> Tensor:
        return _fade_seams(tiles, self.block) if self.fades_seams else tiles


class ThroughPixels:
    """At a few steps the estimate is decoded, folded and encoded again. The UNet mends the joins in between."""

    # SD's VAE spreads a picture's contrast over all of its latents, so cutting a margin off them dulls the tile.
    margin = 0

    def __init__(self, backbone: Backbone, settings: Structure, group: str, block: Module | None) -> None:
        self.backbone, self.settings, self.group = backbone, settings, group
        self.open_wall = block if block and settings.padding and not closed_by_symmetry(block, group) else None
        # Those of the batch's first fold: they have never been through the encoder, so they are the sharpest.
        self.sectors: Tensor | None = None

    def registered(self, reference: Picture) -> Picture:
        """A fold keeps one sector, so merging the reference's copies first would only wash out its brushwork."""
        return line_up(reference, self.group)

    def starting_noise(self, noise: Tensor, from_reference: bool) -> Tensor:
        self.sectors = None
        return noise

    def amend(self, clean: Tensor) -> Tensor:
        return clean

    def replacements(self, levels: Sequence[float]) -> dict[int, Callable[[Tensor], Tensor]]:
        """By step, given each step's noise level. The first step has nothing to fold yet."""
        steps = {
            next((at for at, own in enumerate(levels) if own < level), len(levels) - 1) for level in _FOLDING_LEVELS
        }
        affordable = sorted(steps - {0})[-max(1, len(levels) // _STEPS_PER_FOLD) :]
        return dict.fromkeys(affordable if self.settings.projection else (), self._refold)

    def decode(self, latents: Tensor) -> Tensor:
        return self.backbone.decode(latents)

    def finish(self, tiles: Tensor) -> Tensor:
        if self.settings.exact:
            return self._fold(tiles, _LAST_FEATHER)[0]
        return _fade_seams(tiles, self.open_wall)

    def _refold(self, clean: Tensor) -> Tensor:
        tiles, own_share = self._fold(self.decode(clean), _FEATHER)
        folded = torch.cat([self.backbone.encode(one)[0] for one in tiles.split(1)])
        # The decoder normalises over the whole tile, so livelier copies would flatten the sector.
        deviation, mean = torch.std_mean(folded, (2, 3), keepdim=True)
        folded = mean.lerp(folded, clean.std((2, 3), keepdim=True) / deviation)
        untouched = functional.avg_pool2d(own_share, self.backbone.factor).to(clean.device) > _UNTOUCHED
        return clean.where(untouched, clean.lerp(folded, self.settings.projection))

    def _fold(self, tiles: Tensor, feather: float) -> tuple[Tensor, Tensor]:
        tiles = tiles.clamp(-1, 1)
        if self.sectors is None:
            self.sectors = richest_sectors(tiles, self.group)
        return fold(tiles, self.sectors, self.group, self.open_wall, _in_pixels(feather, tiles))


Projection = InLatents | ThroughPixels


def _in_pixels(feather: float, tiles: Tensor) -> float:
    return max(feather * min(tiles.shape[2:]), _LEAST_FEATHER)


def _fade_seams(tiles: Tensor, block: Module | None) -> Tensor:
    whole = torch.ones(len(tiles), 1, *tiles.shape[2:])
    return fold(tiles.clamp(-1, 1), whole, "none", block, _in_pixels(_LAST_FEATHER, tiles))[0]


def _broad_waves(batch: Tensor) -> Tensor:
    """A Gaussian blur that wraps around."""
    rows, columns = (torch.fft.fftfreq(side, 1 / side) for side in batch.shape[2:])
    gain = torch.exp(-2 * (torch.pi * _BROAD) ** 2 * (rows[:, None] ** 2 + columns**2))
    return torch.fft.ifft2(torch.fft.fft2(batch.cpu()) * gain).real.to(batch.device)
