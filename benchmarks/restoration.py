"""Restoration of the real symmetric tiles at 128 px, scored inside the loss."""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from common import POCKET, real_tiles
from skimage.metrics import structural_similarity
from skimage.restoration import inpaint_biharmonic

from azulejo.diffusion.inpainting import inpaint
from azulejo.diffusion.models import load_backbone
from azulejo.diffusion.restoration import restore
from azulejo.diffusion.settings import Sampling
from azulejo.files.masks import Mask
from azulejo.files.origins import INVENTED
from azulejo.files.png import Picture, write_png
from azulejo.geometry.warp import luma

# Class, radius and centre. The first is the trial that the targets refer to; None puts the disc anywhere.
CASES = [
    ("central", 22, (32, 32)),
    *((kind, radius, None) for kind in ("central", "diagonal") for radius in (16, 28, 40)),
]


def disc(rng: np.random.Generator, radius: int, centre: tuple[int, int] | None) -> Mask:
    place = centre or rng.integers(radius, 128 - radius, 2).tolist()
    return np.asarray(cv2.circle(np.zeros((128, 128), np.uint8), place, radius, 1, -1) > 0)


def score(picture: Picture, truth: Picture, lost: Mask) -> tuple[float, float]:
    error = np.square(picture[lost] - truth[lost].astype(float)).mean()
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255, "full": True}
    return 10 * np.log10(255**2 / error), structural_similarity(luma(picture), luma(truth), **options)[1][lost].mean()


def main(sheet: Path | None) -> None:
    backbone, tiles, examples = load_backbone(POCKET).place(torch.device("cpu")), real_tiles(), []
    print("| Tiles | Lost | Biharmonic | Diffusion alone | azulejo | Invented |\n|---|---|---|---|---|---|")
    for kind, radius, centre in CASES:
        scores, invented = [], []
        for seed, (row, truth) in enumerate(entry for entry in tiles if entry[0].symmetry == kind):
            lost = disc(np.random.default_rng([radius, seed]), radius, centre)
            broken = np.where(lost[..., None], 0, truth).astype(np.float32)
            invent = partial(inpaint, backbone, row.caption, Sampling(guidance=3), None, seed)
            ours, origins = restore(broken, lost, kind, [], invent)
            filled = [
                inpaint_biharmonic(broken / 255, lost, channel_axis=2) * 255,
                restore(broken, lost, "none", [], invent)[0],
                ours,
            ]
            pictures = [np.rint(one).clip(0, 255).astype(np.uint8) for one in filled]
            scores.append([score(picture, truth, lost) for picture in pictures])
            invented.append((origins[lost] == INVENTED).mean())
            if seed in (3, 17):
                examples.append(np.vstack([truth, broken.astype(np.uint8), *pictures]))
        cells = " | ".join(f"{psnr:.1f} dB, {ssim:.2f}" for psnr, ssim in np.median(scores, axis=0))
        share = f"{lost.mean():.0%}" + ", in a quadrant" * bool(centre)
        print(
            f"| {len(scores)} {kind} | {share} | {cells} | {np.mean(invented):.0%} |",
            flush=True,
        )
    if sheet:
        write_png(sheet, np.hstack(examples))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
