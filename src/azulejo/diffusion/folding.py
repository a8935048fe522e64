"""Folding a picture onto itself in pixels, which is right for any VAE."""

import cv2
import numpy as np
import torch
from torch import Tensor

from azulejo.diffusion.latent_moves import move_grid
from azulejo.geometry.laying import Module, surround, wedge_sources
from azulejo.geometry.square import GROUPS


def fold(canvas: Tensor, group: str, block: Module | None, margin: int, feather: float) -> Tensor:
    """Tiles with the group's symmetry and no seam, from a batch of tiles with `margin` px of their neighbours.

    One sector stands for the whole tile. It fades into its copies over about `feather` px, across the tile's edges
    too. A mean over whole copies would blur whatever they disagree on, and a hard copy would leave a crease.
    """
    height, width = (side - 2 * margin for side in canvas.shape[2:])
    places = np.arange(height * width).reshape(height, width)
    sector = np.pad(wedge_sources(height, width, group) == places, margin).astype(np.float32)
    weights = torch.from_numpy(cv2.GaussianBlur(sector, (0, 0), feather))
    shown = torch.from_numpy(surround(places, block, margin) if block else places).flatten()
    # On the CPU, as a GPU adds in no fixed order.
    weighted = torch.cat([canvas.cpu(), torch.ones(len(canvas), 1, *weights.shape)], dim=1) * weights
    sums = torch.zeros(*weighted.shape[:2], height * width).index_add_(2, shown, weighted.flatten(2))
    sums = torch.stack([move_grid(sums.unflatten(2, (height, width)), name) for name in GROUPS[group]]).sum(0)
    return (sums[:, :-1] / sums[:, -1:]).to(canvas.device)
