"""What the benchmarks share."""

import json
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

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
