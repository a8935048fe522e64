"""Aligning 24-megapixel JPEGs from their corners to 512 px, against Pillow and scikit-image, on one thread."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import conclude, in_turn
from PIL import Image, ImageOps
from skimage import transform

from azulejo.collection.align import Photo
from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.pocket.painter.tile import paint, random_design
from azulejo.pocket.samples import photograph

SIDE = 512


def usual(path: Path, corners: quads.Quad) -> Picture:
    """`warp` does not filter, so it samples at twice the size and the result is averaged down."""
    photo = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
    mapping = transform.ProjectiveTransform.from_estimate(quads.rectangle(2 * SIDE, 2 * SIDE) - 0.5, corners - 0.5)
    warped = transform.warp(photo, mapping, output_shape=(2 * SIDE, 2 * SIDE))
    return np.asarray(np.rint(255 * transform.downscale_local_mean(warped, (2, 2, 1))), np.uint8)


def main(folder: Path) -> None:
    cv2.setNumThreads(1)
    rng, photos = np.random.default_rng(0), {}
    for number in range(3):
        photo, corners = photograph(paint(random_design(rng), rng, 700), rng, (1500, 1000))
        grain = rng.integers(5, size=(4000, 6000, 3), dtype=np.uint8)
        Image.fromarray(cv2.add(warp.resize(photo, (6000, 4000)), grain)).save(folder / f"{number}.jpg", quality=92)
        photos[folder / f"{number}.jpg"] = 4 * corners
    sides = {
        "Pillow and scikit-image": lambda: [usual(*entry) for entry in photos.items()],
        "azulejo": lambda: [Photo(path).cut(corners, (SIDE, SIDE)) for path, corners in photos.items()],
    }
    seconds, tiles = in_turn(dict(sides), rounds=2)
    gaps = np.abs(np.subtract(*tiles.values(), dtype=float)).mean(axis=(1, 2, 3))
    conclude(
        f"Aligning {len(photos)} photos (mean difference per tile, in 8-bit levels)", seconds, float(gaps.max()), 1.5
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
