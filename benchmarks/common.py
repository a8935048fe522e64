"""What the benchmarks share."""

import sys
from pathlib import Path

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
