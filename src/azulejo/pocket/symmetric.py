"""Pretraining the symmetric UNet on painted ornament."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.diffusion.symmetric.busyness import BUSY, usual_busyness
from azulejo.diffusion.symmetric.groups import LARGEST_SIDE
from azulejo.diffusion.symmetric.lessons import Lessons, View
from azulejo.diffusion.symmetric.network import SymmetricUNet
from azulejo.diffusion.symmetric.weights import save_networks
from azulejo.diffusion.tensors import to_signed
from azulejo.files.atomic import replacing
from azulejo.files.png import Picture
from azulejo.geometry.warp import resize
from azulejo.palette import COLOURS, colours_of
from azulejo.pocket.painter.freehand import paint_freehand
from azulejo.pocket.painter.palettes import PALETTES
from azulejo.pocket.painter.tile import ORNAMENTS, Design, paint
from azulejo.progress import progress

_GROUP_SHARES = {"d4": 0.62, "c4": 0.12, "d2": 0.06, "diag": 0.16, "d2_diag": 0.04}
# By side in pixels, the share of the training steps.
_SIDE_SHARES = {LARGEST_SIDE: 0.8, LARGEST_SIDE // 2: 0.2}
_FIXED_LAYOUT_SHARE = 0.2
_QUADRANTS_PER_STEP, _RATE = 16, 3e-3


def ornament_at(index: int) -> tuple[Picture, str, str]:
    """One tile of the corpus, with its motif and its group."""
    rng = np.random.default_rng([3, index])
    motif = str(rng.choice(list(ORNAMENTS), p=[0.45, 0.3, 0.25]))
    group = str(rng.choice(list(_GROUP_SHARES), p=list(_GROUP_SHARES.values())))
    if group in ("d4", "diag") and rng.random() < _FIXED_LAYOUT_SHARE:
        design = Design(motif, str(rng.choice(list(PALETTES))), group)
        return paint(design, rng, LARGEST_SIDE, harshness=rng.uniform(0, 1) ** 2), motif, group
    return paint_freehand(motif, group, rng, LARGEST_SIDE), motif, group


@torch.no_grad()
def encode_ornament(count: int, vae: Any, path: Path, workers: int) -> None:
    """Paint the corpus, and keep each tile's latents at both sides with its words."""
    vae, tiles, encoded = vae.to(memory_format=torch.channels_last), [], progress("Tiles painted", count)
    # Any other way of starting a worker would run the job's script again.
    with ProcessPoolExecutor(workers, get_context("fork"), cv2.setNumThreads, (1,)) as pool:
        for picture, motif, group in pool.map(ornament_at, range(count), chunksize=20):
            sized = {side: to_signed(resize(picture, (side, side))[None]) for side in _SIDE_SHARES}
            latents = {side: vae.encode(batch).latent_dist.mean[0].half() for side, batch in sized.items()}
            tiles.append({"latents": latents, "motif": motif, "group": group, "colours": colours_of(picture)})
            encoded.update()
    with replacing(path) as scratch:
        torch.save(tiles, scratch)


def train_symmetric_unet(corpus: Path, steps: int, path: Path, checkpoint: Checkpoint, bfloat16: bool) -> None:
    torch.manual_seed(0)
    network = SymmetricUNet([*_GROUP_SHARES, *COLOURS, *ORNAMENTS, BUSY])
    network.to(memory_format=torch.channels_last)
    tiles = torch.load(corpus)
    network.usual_busyness = usual_busyness([tile["latents"][LARGEST_SIDE] for tile in tiles], LARGEST_SIDE)
    views = [
        View(tile["latents"][side], tile["group"], tile["colours"], [tile["motif"]], weight=share)
        for tile in tiles
        for side, share in _SIDE_SHARES.items()
    ]
    lessons = Lessons(views, network, _QUADRANTS_PER_STEP)
    fit(network, lambda rng, _: lessons.loss(rng), steps, _RATE, checkpoint, bfloat16)
    save_networks(network, network, path, {})
