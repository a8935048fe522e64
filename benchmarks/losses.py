"""Proposed masks, on the real central tiles at 256 px: sound, and with painted-in losses of varied shape and colour."""

import sys
from pathlib import Path

import cv2
import numpy as np
from common import real_tiles

from azulejo.diffusion.losses import propose_losses
from azulejo.files.masks import Mask
from azulejo.files.png import Picture, write_png

SIDE = 256
COLOURS = {"terracotta": (176, 112, 78), "mortar": (150, 146, 138), "dirt": (62, 54, 46), "biscuit": (214, 190, 150)}
SHAPES = ("blob", "chip", "spots", "crack")


def loss(shape: str, rng: np.random.Generator) -> Mask:
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    if shape == "crack":
        path = np.linspace(rng.uniform(20, 236, 2) * (1, 0), rng.uniform(60, 236, 2), 6) + rng.normal(0, 9, (6, 2))
        return np.asarray(cv2.polylines(canvas, [path.astype(np.int32)], False, 1, int(rng.integers(12, 20))) > 0)
    for _ in range(3 if shape == "spots" else 1):
        centre, angles = rng.uniform(30, 226, 2) * (1, shape != "chip"), np.linspace(0, 2 * np.pi, 12, endpoint=False)
        radii = rng.uniform(*((12, 22) if shape == "spots" else (30, 55))) * rng.uniform(0.7, 1.3, (12, 1))
        cv2.fillPoly(canvas, [(centre + radii * np.c_[np.cos(angles), np.sin(angles)]).astype(np.int32)], 1)
    return canvas > 0


def damaged(tile: Picture, lost: Mask, colour: str, rng: np.random.Generator) -> Picture:
    mottling = cv2.resize(rng.normal(0, 8, (24, 24)), (SIDE, SIDE)) + rng.normal(0, 6, (SIDE, SIDE))
    body = COLOURS[colour] + rng.normal(0, 8, 3) + mottling[..., None]
    return np.asarray(np.where(lost[..., None], body.clip(0, 255), tile), np.uint8)


def main(sheet: Path | None) -> None:
    overlaps: dict[str, list[float]] = {name: [] for name in ("all", *SHAPES, *COLOURS)}
    marked, examples = [], []
    for number, tile in enumerate(tile for row, tile in real_tiles(SIDE) if row.symmetry == "central"):
        marked.append(propose_losses(tile.astype(np.float32), "central", []).mean())
        for trial, shape in enumerate(SHAPES):
            rng, colour = np.random.default_rng([number, trial]), list(COLOURS)[(number + trial) % len(COLOURS)]
            broken = damaged(tile, lost := loss(shape, rng), colour, rng)
            found = propose_losses(broken.astype(np.float32), "central", [])
            for name in ("all", shape, colour):
                overlaps[name].append((found & lost).sum() / (found | lost).sum())
            if number % 5 == trial:
                examples.append(np.hstack([broken, np.where(found[..., None], (255, 0, 255), broken)]))
    print("Median IoU:", ", ".join(f"{name} {np.median(own):.2f}" for name, own in overlaps.items()))
    print(f"Of {len(overlaps['all'])} losses, {(np.array(overlaps['all']) < 0.3).sum()} have an IoU under 0.3")
    print(
        f"Marked on {len(marked)} sound tiles: mean {np.mean(marked):.2%}, most {max(marked):.2%},"
        f" {sum(own >= 0.02 for own in marked)} at 2% or more"
    )
    if sheet:
        write_png(
            sheet,
            np.vstack([np.hstack(examples[at : at + 4]) for at in range(0, len(examples) - 3, 4)]).astype(np.uint8),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
