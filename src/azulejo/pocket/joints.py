"""`python -m azulejo.pocket.joints` trains the network that sees joints, on painted walls alone."""

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from tqdm import trange

from azulejo.files.png import Picture
from azulejo.pocket.painter.tiling import ornament, wall_with_joints
from azulejo.walls.joints import ROW_STEP, WEIGHTS, JointNetwork

_ORNAMENTS, _WALLS, _WALL_SIDE = 1500, 7000, 192
_STEPS, _BATCH, _CROP = 24_000, 16, (160, 96)
Walls = list[tuple[Picture, NDArray[np.float32]]]


def painted_walls(rng: np.random.Generator) -> Walls:
    ornaments = [ornament(rng) for _ in trange(_ORNAMENTS, desc="Ornaments")]
    return [wall_with_joints(ornaments, rng, _WALL_SIDE) for _ in trange(_WALLS, desc="Walls")]


def _lesson(walls: Walls, rng: np.random.Generator) -> tuple[Picture, NDArray[np.float32]]:
    """Part of a wall, turned and recoloured, and how near each place in it is to an upright joint."""
    photo, distances = walls[rng.integers(len(walls))]
    photo, distance = (photo, distances[..., 0]) if rng.integers(2) else (photo.swapaxes(0, 1), distances[..., 1].T)
    top, left = rng.integers(_WALL_SIDE - np.array(_CROP) + 1)
    crop = np.s_[top : top + _CROP[0], left : left + _CROP[1]]
    flips = np.s_[:: rng.choice([1, -1]), :: rng.choice([1, -1])]
    colours = rng.permutation(3) if rng.integers(2) else np.arange(3)
    nearness = np.exp(-(distance[crop][flips] ** 2) / 3).reshape(-1, ROW_STEP, _CROP[1]).mean(1)
    return photo[crop][flips][..., colours], nearness


def train(walls: Walls, rng: np.random.Generator) -> JointNetwork:
    torch.manual_seed(0)
    network = JointNetwork()
    torch.nn.init.constant_(network.get_parameter("head.1.bias"), -3)
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=_STEPS, pct_start=0.1)
    for step in (steps := trange(_STEPS, desc="Training")):
        photos, targets = map(np.stack, zip(*(_lesson(walls, rng) for _ in range(_BATCH)), strict=True))
        odds = network(torch.from_numpy(np.ascontiguousarray(photos)).permute(0, 3, 1, 2).float())
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, torch.from_numpy(targets).float())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        if step % 200 == 0:
            steps.set_postfix(loss=f"{loss.item():.3f}")
            save(network)
    return network


def save(network: JointNetwork) -> None:
    save_file({name: weight.half().contiguous() for name, weight in network.state_dict().items()}, WEIGHTS)


if __name__ == "__main__":
    source = np.random.default_rng(0)
    save(train(painted_walls(source), source))
