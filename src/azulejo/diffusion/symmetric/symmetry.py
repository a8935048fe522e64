"""Latents with a group's symmetry, and the window on them that the network sees."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from azulejo.diffusion.symmetric.groups import QUADRANT_GROUPS
from azulejo.geometry.laying import wedge_sources
from azulejo.geometry.square import GROUPS, MOVES, move

# The pocket VAE's latents: four plain channels, and then two that turn like a gradient.
_PLAIN, CHANNELS = 4, 6
_ACROSS, _DOWN = 4, 5
# Latents of the true neighbours that the network sees beyond a quadrant's two inner edges.
_MARGIN = 4
# In latents, at 256 px.
_USUAL_QUADRANT = 32
# A rosette or a wreath repeats more often than its tile does. These many repeats are offered to the network.
_FOLDS = (8, 12, 16, 24, 48)
_TURNS = _FOLDS[-1] // 4
# Of `Symmetry.window` and `Symmetry.rosettes` together.
INPUT_CHANNELS = CHANNELS + 3 + _PLAIN * len(_FOLDS)


def move_latents(latents: Tensor, name: str) -> Tensor:
    """The latents of the moved picture, for (..., channel, row, column)."""
    transpose, flip_rows, flip_columns = MOVES[name]
    across, down = latents[..., _ACROSS, :, :], latents[..., _DOWN, :, :]
    if transpose:
        across, down = down, across
    gradient = torch.stack([-across if flip_columns else across, -down if flip_rows else down], dim=-3)
    moved = torch.cat([latents[..., :_PLAIN, :, :], gradient], dim=-3)
    if transpose:
        moved = moved.transpose(-2, -1)
    return moved.flip([axis for axis, flipped in ((-2, flip_rows), (-1, flip_columns)) if flipped])


class Symmetry:
    """One group, on latents of one side. `unfold`, `copy_wedge` and `noise` give latents with that symmetry."""

    def __init__(self, group: str, side: int, device: torch.device) -> None:
        self.group, self.side, self.device = group, side, device
        # The network answers for rows and columns from `own`, and sees them from `seen`.
        self.own = side // 2 if group in QUADRANT_GROUPS else 0
        self.seen = max(0, self.own - _MARGIN)
        answered = np.zeros((side, side), np.float32)
        answered[self.own :, self.own :] = 1
        self.answer_weights = self._shared_out(answered)
        wedge = wedge_sources(side, side, group) == np.arange(side * side).reshape(side, side)
        self.wedge_weights = self._shared_out(_feathered(wedge))
        # From 0 at the corner around which the quadrants lie, to 1 at the far edge.
        distances = (torch.arange(self.seen, side) + 0.5 - self.own) / (side - self.own)
        columns, rows = torch.meshgrid(distances, distances, indexing="xy")
        width = torch.full_like(rows, np.log2((side - self.own) / _USUAL_QUADRANT))
        self.places = torch.stack([2 * columns - 1, 2 * rows - 1, width]).to(device)
        turned = _turned_about_the_corner(columns, rows)
        # `grid_sample` runs from -1 to 1 across the tile.
        self.turned_places = (turned if self.own else 2 * turned - 1).flatten(0, 1).to(device)

    def window(self, latents: Tensor) -> Tensor:
        """What the network sees: the latents in its window, with a channel each for their column, row and width."""
        places = self.places.expand(len(latents), -1, -1, -1)
        return torch.cat([latents[..., self.seen :, self.seen :], places], dim=1)

    def rosettes(self, latents: Tensor) -> Tensor:
        """For each fold, the plain channels' mean over the places that a rosette of so many petals makes alike.

        A convolution cannot compare such places, so without these its petals would all differ, and its rings wander.
        """
        grid = self.turned_places.expand(len(latents), -1, -1, -1)
        sampled = functional.grid_sample(latents[:, :_PLAIN], grid, padding_mode="reflection", align_corners=False)
        copies = sampled.unflatten(2, (_TURNS, -1))
        return torch.cat([copies[:, :, :: _FOLDS[-1] // fold].mean(2) for fold in _FOLDS], dim=1)

    def unfold(self, answer: Tensor) -> Tensor:
        """The whole tile, from the network's answer for its window."""
        return self._sum_of_moves(functional.pad(answer, (self.seen, 0, self.seen, 0)) * self.answer_weights)

    def copy_wedge(self, latents: Tensor) -> Tensor:
        """A nearly symmetric tile, rebuilt from one wedge. A mean of the wedges would blur what they disagree on."""
        return self._sum_of_moves(latents * self.wedge_weights)

    def noise(self, plain: Tensor) -> Tensor:
        """From plain Gaussian noise, the Gaussian noise that has this symmetry."""
        return self._sum_of_moves(plain) / len(GROUPS[self.group]) ** 0.5

    def _sum_of_moves(self, latents: Tensor) -> Tensor:
        return sum((move_latents(latents, name) for name in GROUPS[self.group][1:]), latents)

    def _shared_out(self, weights: np.ndarray) -> Tensor:
        """Scaled so that the weights of all the copies of a place add up to 1."""
        total = np.sum([move(weights, name) for name in GROUPS[self.group]], axis=0)
        return torch.from_numpy(weights / total).to(self.device)


def _feathered(mask: np.ndarray) -> np.ndarray:
    """Softened by one latent, so that a wedge fades into its copies."""
    padded = functional.pad(torch.from_numpy(mask).float()[None, None], (1, 1, 1, 1), "replicate")
    return functional.avg_pool2d(padded, 3, 1)[0, 0].numpy()


def _turned_about_the_corner(columns: Tensor, rows: Tensor) -> Tensor:
    """The places after each of the equal steps of a quarter turn, as (step, row, column, x and y)."""
    angles = torch.arange(_TURNS) * (torch.pi / 2 / _TURNS)
    turns = torch.polar(torch.ones_like(angles), angles)
    return torch.view_as_real(torch.complex(columns, rows) * turns[:, None, None])
