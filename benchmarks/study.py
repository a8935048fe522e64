"""The whole study, from `snakemake` to its tables, against `plain_study.py`. Each starts cold, on the CPU's every core.

To fit ten minutes it is the default study at two fifths of its size: 80 training steps and 240 images.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from common import ROOT, command, conclude, in_turn, snakemake
from snakemake.utils import update_config

from azulejo.files.hub import download
from azulejo.files.png import read_png

TWO_FIFTHS: dict[str, object] = {"training": {"steps": 80}, "samples": 6, "pool": {"designs": 8}}
# The stock pipelines have no symmetric UNet, and the plain script draws at one size.
TWO_FIFTHS |= {"methods": {"symmetric_unet": None}, "double_size_samples": 0}
# The methods that the stock pipelines have, and by how many levels any image of theirs may differ on average. Without a
# LoRA that is rounding; two trainings drift a little further apart.
MOST_LEVELS = {"base": 0.5, "lora": 2, "lora_controlnet": 2}


def largest_difference(ours: Path, theirs: Path) -> float:
    """In CSCI and the style gap, once the images are known to agree."""
    images = [
        pd.read_parquet(results / "metrics.parquet").query("method not in ('copy', 'autoencoded')")
        for results in (ours, theirs)
    ]
    if set(images[0]["image"]) != set(images[1]["image"]):
        sys.exit("The two sides made different sets of images")
    for method, limit in MOST_LEVELS.items():
        names = images[0].loc[images[0]["method"] == method, "image"]
        levels = max(np.abs(read_png(ours / name).astype(int) - read_png(theirs / name)).mean() for name in names)
        print(f"{method}: {len(names)} images, whose pixels differ by at most {levels:.2g} levels on average")
        if levels > limit:
            sys.exit(f"That is more than {limit}")
    differences = []
    for table, keys, column in (("csci", ["task", "reference"], "csci"), ("style_gap", ["prompt"], "gap")):
        first, second = (pd.read_parquet(results / f"{table}.parquet") for results in (ours, theirs))
        both = first[first["method"].isin(MOST_LEVELS)].merge(second, on=["method", *keys])
        differences += list((both[f"{column}_x"] - both[f"{column}_y"]).abs().fillna(np.inf))
    return float(max(differences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="the default study whole, in about twenty minutes")
    parser.add_argument(
        "--batched", action="store_true", help="let the plain script draw all seeds of a prompt at once"
    )
    parser.add_argument("--json", action="store_true")
    given, config = parser.parse_args(), yaml.safe_load((ROOT / "config/config.yaml").read_text())
    update_config(config, {"compute": {"device": "cpu"}, "results": "ours"} | ({} if given.full else TWO_FIFTHS))
    download(config["encoder"], None, "encoder")
    with tempfile.TemporaryDirectory() as scratch:
        folder, cores = Path(scratch), os.cpu_count()
        plain = [ROOT / "benchmarks/plain_study.py", "study.yaml", "plain", *["--batched"] * given.batched]
        sides = {
            "azulejo": lambda: snakemake(folder, config, "ours/csci.parquet", f"-c{cores}"),
            "plain script": lambda: command(folder, "python", *plain),
        }
        seconds, runs = in_turn(sides)
        print("Time and memory:", "; ".join(f"{name} {run}" for name, run in runs.items()))
        conclude("The study to its tables", seconds, largest_difference(folder / "ours", folder / "plain"), 0.01)


if __name__ == "__main__":
    main()
