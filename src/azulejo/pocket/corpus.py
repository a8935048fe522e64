"""The painted pictures that the pocket model learns from.

The last third is freehand ornament, for the ControlNet alone: it learns to read a hint only from layouts that the UNet
does not know by heart.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.atomic import replacing
from azulejo.geometry.square import GROUPS
from azulejo.palette import palette_of
from azulejo.pocket.painter.freehand import paint_freehand
from azulejo.pocket.painter.tile import ORNAMENTS, Design, paint, random_design

SIZE = 128
_SEAMLESS_EVERY = 6


def paint_corpus(count: int, path: Path, workers: int) -> None:
    """`count` pictures with the painter's own layouts, and half as many freehand ones."""
    # Any other way of starting a worker would run the job's script again.
    with ProcessPoolExecutor(workers, get_context("fork"), cv2.setNumThreads, (1,)) as pool:
        pictures = [
            *pool.map(_picture_at, range(count), chunksize=50),
            *pool.map(_freehand_at, range(count // 2), chunksize=50),
        ]
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.save(file, np.stack(pictures))


def without_freehand(pictures: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return pictures[: len(pictures) - len(pictures) // 3]


def designs_of(pictures: NDArray[np.uint8]) -> list[Design]:
    """Of each picture of a whole corpus."""
    count = len(without_freehand(pictures))
    designs = [_design_at(index) for index in range(count)]
    for index, picture in enumerate(pictures[count:]):
        motif, group = _freehand_kind(index)
        designs.append(Design(motif, palette_of(picture), group))
    return designs


def _design_at(index: int) -> Design:
    return random_design(np.random.default_rng([0, index]), index % _SEAMLESS_EVERY == 0)


def _picture_at(index: int) -> NDArray[np.uint8]:
    rng = np.random.default_rng([1, index])
    return paint(_design_at(index), rng, SIZE, harshness=rng.uniform(0, 1) ** 1.5)


def _freehand_kind(index: int) -> tuple[str, str]:
    """The motif and the group."""
    return list(ORNAMENTS)[index % len(ORNAMENTS)], list(GROUPS)[index % len(GROUPS)]


def _freehand_at(index: int) -> NDArray[np.uint8]:
    return paint_freehand(*_freehand_kind(index), np.random.default_rng([4, index]), SIZE)
