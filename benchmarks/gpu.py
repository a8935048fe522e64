"""Check and time the whole GPU path, on random weights and with no network. It is sized for ten minutes.

It runs `config/sd15.yaml` through `snakemake`, with a short training and few seeds, and then times generation against
the stock pipelines. With --rehearse it does the same on the CPU at 64 px, which checks only this script.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import yaml
from common import ROOT, command, shared, snakemake
from random_sd15 import build_open_clip, build_sd15
from snakemake.utils import update_config

from azulejo.files.atomic import read_json

SHORT = {
    "results": "results",
    "backbone": {"model": "sd15"},
    "controlnets": dict.fromkeys(("tile", "canny", "lineart"), "sd15/controlnet"),
    "encoder": "clip",
    "training": {"steps": 40, "learning_rate": 0.01},
    "networks": {"symmetric": {"training": {"steps": 40}}},
    "samples": 8,
    "pool": {"designs": 4},
}
REHEARSAL = {
    "backbone": {"size": 64},
    "compute": {"device": "cpu", "threads": os.cpu_count()},
    "training": {"steps": 1, "tiles_per_step": 1, "learning_rate": 0.1},
    "networks": {"symmetric": {"training": {"steps": 2}}},
    "samples": 1,
    "pool": {"designs": 3, "samples": 1},
    "sampling": {"steps": 3},
}
ON_THE_GPU = ("train_lora", "train_network", "validate_lora", "generate", "features", "tile_features")


def faults_of(results: Path, config: dict[str, Any]) -> list[str]:
    """What is wrong with the finished study. It prints each job's time on the way."""
    faults = []
    for label, job in read_json(results / "provenance.json")["jobs"].items():
        if label.startswith(ON_THE_GPU):
            print(f"  {label}: {job['seconds']} s on {job['device']}")
            if job["device"] == "cpu" != config["compute"]["device"]:
                faults.append(f"{label} ran on the CPU")
    images = pd.read_parquet(results / "metrics.parquet").query("method not in ('copy', 'autoencoded', 'mirrored')")
    checks = {
        "are black, flat or not finite": ~images["valid"],
        "are the same as another, so some method or seed has no effect": images["picture"].duplicated(keep=False),
        "have no embedding": ~(images["semantic_dist"] > 0),
    }
    print(f"  {len(images)} images by {images['method'].nunique()} methods")
    return faults + [f"{wrong.sum()} images {what}" for what, wrong in checks.items() if wrong.any()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    rehearse, config = parser.parse_args().rehearse, yaml.safe_load((ROOT / "config/sd15.yaml").read_text())
    if not (rehearse or torch.cuda.is_available()):
        parser.exit(1, "This needs a CUDA device, or --rehearse\n")
    for changes in (SHORT, REHEARSAL) if rehearse else (SHORT,):
        update_config(config, changes)
    os.environ["HF_HUB_OFFLINE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build_sd15(shared("sd15"), folder / "sd15")
        build_open_clip(folder / "clip")
        print(f"The study: {snakemake(folder, config, f'-c{os.cpu_count()}')}")
        faults = faults_of(folder / "results", config)
        row = ["sd15", "--side", "64", "--seeds", "1"] if rehearse else ["gpu"]
        print(command(folder, "python", ROOT / "benchmarks/generation.py", *row, "--model", "sd15", "--json").output)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
