"""Time and peak memory at 500 against 5,000 tiles, and at 1,000 against 10,000 images.

Tiles go through Snakemake itself, as far as `collect`. Embedding and generation cost the same for
every image, so the steps that see all images at once are timed on made-up features.
"""

import re
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from common import snakemake
from PIL import Image

from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.comparisons import compare
from azulejo.metrics.csci import csci_table
from azulejo.metrics.distances import add_distances
from azulejo.metrics.space import fit_space
from azulejo.metrics.summary import summarise
from azulejo.pocket.painter.tile import paint, random_design

CONFIG = {"annotations": "sheet.csv", "results": "results"}


def tiles(count: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    pictures = [paint(random_design(rng), rng, 160) for _ in range(20)]
    lines = ["image,corners,role"]
    for number in range(count + 50):
        Image.fromarray(np.roll(pictures[number % 20], (number // 20, number // 400), (0, 1))).save(
            folder / f"{number}.jpg"
        )
        lines.append(
            f"{number}.jpg,4 5 150 3 155 152 2 156,{'reference' if number < 2 else 'test' if number < 20 else 'train'}"
        )
    (folder / "sheet.csv").write_text("\n".join(lines[:-50]))
    aligned = snakemake(folder, CONFIG, "-c2", "results/tiles.parquet")
    snakemake(folder, CONFIG, "-n")
    planned = snakemake(folder, CONFIG, "-n")
    before = {path: path.stat().st_mtime_ns for path in folder.glob("results/tiles/*")}
    (folder / "sheet.csv").write_text("\n".join(lines))
    added = snakemake(folder, CONFIG, "-c2", "results/tiles.parquet")
    written = sum(before.get(path) != path.stat().st_mtime_ns for path in folder.glob("results/tiles/*"))
    jobs = len(re.findall(r"rule align_\w+:", added.output))
    print(
        f"{count} tiles: aligning {aligned}; -n {planned}; 50 more: {written} aligned in {jobs} jobs, {added}",
        flush=True,
    )


def features(count: int, rng: np.random.Generator) -> pd.DataFrame:
    vectors = {
        name: list(rng.random((count, width), np.float32))
        for name, width in (("texture", 15), ("color", 648), ("semantic", 384))
    }
    return pd.DataFrame(vectors)


def scores(tile_count: int, image_count: int) -> None:
    rng = np.random.default_rng(0)
    roles = np.where(np.arange(tile_count) < 50, "test", "train")
    real = features(tile_count, rng).assign(design=range(tile_count), domain="azulejo", role=roles).rename(index=str)
    numbers = np.arange(image_count)
    labels = {
        "task": np.where(numbers % 2, "img2img", "text2img"),
        "method": (numbers // 2 % 5).astype(str),
        "seed": numbers // 20,
        "image": numbers,
    }
    fixed = {
        "reference": (numbers // 10 % 2).astype(str),
        "strength": 0.35,
        "prompt": "",
        "run": 0,
        "lora": "",
        "valid": True,
    }
    images = features(image_count, rng).assign(
        **labels,
        **fixed,
        **{
            name: rng.random(image_count)
            for name in MEASURES
            if "dist" not in name and name not in ("csci", "style_gap", "nearest_train")
        },
    )
    tracemalloc.start()
    started = time.perf_counter()
    space = fit_space(real, [1, 1, 1], "", "", 128)
    metrics = add_distances(images, real, space, {})
    csci_table(metrics, space), summarise(metrics, space.tau), compare(metrics, space.tau)
    print(
        f"{tile_count} tiles, {image_count} images: scoring {time.perf_counter() - started:.1f} s,"
        f" {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB",
        flush=True,
    )
    tracemalloc.stop()


if __name__ == "__main__":
    for size in (500, 5000):
        with tempfile.TemporaryDirectory() as scratch:
            tiles(size, Path(scratch))
    for sizes in ((500, 1000), (5000, 1000), (500, 10_000)):
        scores(*sizes)
