"""Folding tiles onto themselves in pixels, which is right for any VAE."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azulejo.diffusion.latent_moves import move_grid
from azulejo.geometry.laying import Module, surround, wedge_sources
from azulejo.geometry.square import GROUPS, move


def richest_sectors(tiles: Tensor, group: str) -> Tensor:
    """For each tile, a mask of the sector with the most detail, as folding costs some."""
    height, width = tiles.shape[2:]
    first = wedge_sources(height, width, group) == np.arange(height * width).reshape(height, width)
    sectors = torch.from_numpy(np.stack([move(first, name) for name in GROUPS[group]])).float()
    energy = torch.stack(torch.gradient(tiles.cpu().mean(1), dim=(1, 2))).square().sum(0)
    return sectors[(energy.flatten(1) @ sectors.flatten(1).T).argmax(1), None]


def fold(tiles: Tensor, sectors: Tensor, group: str, block: Module | None, feather: float) -> tuple[Tensor, Tensor]:
    """The tiles with the group's symmetry, and how much of each new pixel is its old value; both on the CPU.

    Each tile's sector stands for all of it, and fades into its copies over about `feather` px. A mean over whole
    copies would blur whatever they disagree on, and a hard copy would leave a crease. With a `block`, it also fades
    across the tile's edges into its neighbours on that wall.
    """
    (height, width), margin = tiles.shape[2:], round(3 * feather) if block else 0
    padded = functional.pad(sectors, [margin] * 4).numpy()
    weights = torch.from_numpy(np.stack([cv2.GaussianBlur(one, (0, 0), feather) for (one,) in padded]))[:, None]
    places = np.arange(height * width).reshape(height, width)
    covered = torch.from_numpy(surround(places, block, margin) if block else places).flatten()

    def summed(values: Tensor) -> Tensor:
        # A GPU would add these in no fixed order.
        weighted = (functional.pad(values, [margin] * 4, "replicate") * weights).flatten(2)
        laid = torch.zeros(values.shape).flatten(2).index_add_(2, covered, weighted).view(values.shape)
        return torch.stack([move_grid(laid, name) for name in GROUPS[group]]).sum(0)

    totals = summed(torch.ones_like(sectors))
    return summed(tiles.cpu()) / totals, weights[..., margin : margin + height, margin : margin + width] / totals
