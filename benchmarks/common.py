"""What the benchmarks share."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from azulejo.collection.align import Photo
from azulejo.collection.row import Row
from azulejo.collection.sheet import read_rows
from azulejo.files.png import Picture

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
POCKET = ROOT / "data/pocket"


def shared(name: str) -> Path:
    if not (SHARED / name).exists():
        print(f"Skipped: {SHARED / name} is absent")
        sys.exit(0)
    return SHARED / name


def real_rows() -> list[Row]:
    return read_rows([shared("tiles") / "annotations.csv"])[0]


def real_tiles(side: int = 128) -> list[tuple[Row, Picture]]:
    tiles = []
    for row in real_rows():
        photo, quad = Photo(row.image), np.array(row.corners)
        tiles.append((row, photo.cut(quad, photo.tile_size(quad, side))))
    return tiles


class Run(NamedTuple):
    output: str
    seconds: float
    # Of its largest process.
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mb:.0f} MB"


def command(folder: Path, program: str, *arguments: object) -> Run:
    """Run a program of this environment as a user would, and stop if it fails."""
    started, programs = time.perf_counter(), Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryFile("w+") as output:
        words = [str(programs / program), *map(str, arguments)]
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        run = Run(output.read(), time.perf_counter() - started, usage.ru_maxrss / 1024)
    if status:
        sys.exit(run.output)
    return run


def snakemake(folder: Path, config: dict[str, Any], *arguments: object) -> Run:
    """With these settings laid over the default config."""
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return command(folder, "snakemake", "-s", ROOT / "Snakefile", *arguments, "--configfile", "study.yaml")


def in_turn(sides: dict[str, Callable[[], Any]], rounds: int = 1) -> tuple[dict[str, float], dict[str, Any]]:
    """Each side's least time over the rounds, and what it returned."""
    seconds, results = dict.fromkeys(sides, math.inf), {}
    for _ in range(rounds):
        for name, work in sides.items():
            started = time.perf_counter()
            results[name] = work()
            seconds[name] = min(seconds[name], time.perf_counter() - started)
    return seconds, results


def conclude(work: str, seconds: dict[str, float], difference: float, tolerance: float) -> None:
    """Print the times and, with --json, a last line for programs. Fail if the outputs disagree."""
    ratios = {name: round(taken / seconds["azulejo"], 2) for name, taken in seconds.items() if name != "azulejo"}
    print(f"{work}; the outputs differ by at most {difference:.2g}")
    for name, taken in seconds.items():
        print(f"  {name}: {taken:.3g} s" + (f" ({ratios[name]} times azulejo's)" if name in ratios else ""))
    if difference > tolerance:
        sys.exit(f"The outputs differ by more than {tolerance}")
    if "--json" in sys.argv:
        print(
            json.dumps(
                {
                    "work": work,
                    "ratio": next(iter(ratios.values())),
                    "ratios": ratios,
                    "seconds": seconds,
                    "difference": difference,
                }
            )
        )


@contextmanager
def sd15_folder(given: Path | None) -> Iterator[Path]:
    """A diffusers folder with a `controlnet` in it; random weights are as slow as real ones."""
    from random_sd15 import build_sd15

    with tempfile.TemporaryDirectory() as scratch:
        folder = given or Path(scratch)
        if not (folder / "unet").exists():
            build_sd15(shared("sd15"), folder)
        yield folder
