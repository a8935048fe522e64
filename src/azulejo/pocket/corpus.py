"""The painted pictures that the pocket model learns from."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.atomic import replacing
from azulejo.pocket.painter.tile import Design, paint, random_design

SIZE = 128
_SEAMLESS_EVERY = 6


def design_at(index: int) -> Design:
    return random_design(np.random.default_rng([0, index]), index % _SEAMLESS_EVERY == 0)


def paint_corpus(count: int, path: Path, workers: int) -> None:
    # Any other way of starting a worker would run the job's script again.
    with ProcessPoolExecutor(workers, get_context("fork"), cv2.setNumThreads, (1,)) as pool:
        pictures = np.stack(list(pool.map(_picture_at, range(count), chunksize=50)))
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.save(file, pictures)


def _picture_at(index: int) -> NDArray[np.uint8]:
    rng = np.random.default_rng([1, index])
    return paint(design_at(index), rng, SIZE, harshness=rng.uniform(0, 1) ** 1.5)
