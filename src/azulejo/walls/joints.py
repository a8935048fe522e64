"""Seeing the joints between tiles, and telling them from the straight lines that are painted on tiles."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import nn

from azulejo.files.png import Picture
from azulejo.geometry import quads
from azulejo.geometry.lattice import Array
from azulejo.walls.views import View

# `python -m azulejo.pocket.joints` trains them.
WEIGHTS = Path(__file__).parent / "assets/joints.safetensors"
# A joint is thin and long, so the network keeps every column and only one row in this many.
ROW_STEP = 8
_CHANNELS = 24
_FAINTEST = 0.07


class JointNetwork(nn.Module):
    """From RGB between 0 and 255 to the log odds that the middle of an upright joint runs through each place."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            *(nn.Conv2d(3, 16, (4, 5), (2, 1), (1, 2), padding_mode="replicate"), nn.ReLU()),
            *(nn.Conv2d(16, 16, (2, 3), (2, 1), (0, 1)), nn.ReLU()),
            nn.Conv2d(16, _CHANNELS, (2, 3), (2, 1), (0, 1)),
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=spread, dilation=spread))
            for spread in ((1, 1), (2, 2), (1, 5), (4, 1), (2, 9), (1, 1))
        )
        self.head = nn.Sequential(nn.ReLU(), nn.Conv2d(_CHANNELS, 1, 1))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        features = self.stem(pixels / 32 - 4)
        for block in self.blocks:
            features = features + block(features)
        return torch.as_tensor(self.head(features)[:, 0])


@dataclass(frozen=True)
class Marks:
    """Short stretches of the joints that run one way."""

    # Their middles in the photo.
    points: Array
    # Their lengths in the photo's pixels, each times the chance that it is a joint.
    weights: Array


# Those between columns, and those between rows.
Joints = tuple[Marks, Marks]


def joint_marks(picture: Picture, view: View) -> Joints:
    """Of the joints that are within some degrees of upright in this view, and of those as near to level."""
    pixels, found = view.of(picture), []
    for axis, upright in enumerate((pixels, pixels.swapaxes(0, 1))):
        # The network spreads its belief over the width of a joint.
        chances = (1.3 * cv2.GaussianBlur(_chances(upright), (7, 1), 1.2)).clip(0, 1.2)
        left, right = np.roll(chances, 1, axis=1), np.roll(chances, -1, axis=1)
        rows, columns = np.nonzero((chances >= cv2.dilate(chances, np.ones((1, 5)))) & (chances > _FAINTEST))
        across = columns + 0.5 + ((right - left) / (left + chances + right + 1e-6))[rows, columns]
        starts, ends = (
            quads.transform(np.roll([across, (rows + end) * ROW_STEP], axis, axis=0).T, view.mapping) for end in (0, 1)
        )
        points, weights = (starts + ends) / 2, chances[rows, columns] * np.linalg.norm(ends - starts, axis=1)
        inside = ((points > 2) & (points < np.array(picture.shape[1::-1]) - 2)).all(axis=1)
        found.append(Marks(points[inside], weights[inside]))
    return found[0], found[1]


def averaged(first: Joints, second: Joints) -> Joints:
    upright, level = (
        Marks(np.concatenate([one.points, other.points]), np.concatenate([one.weights, other.weights]) / 2)
        for one, other in zip(first, second, strict=True)
    )
    return upright, level


@torch.inference_mode()
def _chances(pixels: Picture) -> NDArray[np.float32]:
    padded = np.pad(pixels, ((0, -len(pixels) % ROW_STEP), (0, 0), (0, 0)), "edge")
    odds = _trained()(torch.from_numpy(np.ascontiguousarray(padded))[None].permute(0, 3, 1, 2).float())
    return np.asarray(odds[0].sigmoid().numpy())


@cache
def _trained() -> JointNetwork:
    network = JointNetwork()
    network.load_state_dict(load_file(WEIGHTS))
    return network.eval()
