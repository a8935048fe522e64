"""The copy check: which training tile a picture repeats, turned or cropped, and how closely."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry.square import MOVES, move
from azulejo.geometry.warp import luma

COPY = 0.8
_WINDOW = 32
# Seen through one window, a tile at these sides is cropped to between 100 and 70%.
_SIDES = (32, 34, 36, 38, 40, 43, 46)
# Of a larger collection, a pass at half the resolution picks this many tiles for each picture.
_SHORTLIST = 24

Grey = NDArray[np.float32]


def nearest_copies(pictures: Iterable[Picture], tiles: Iterable[Picture]) -> tuple[Grey, NDArray[np.intp]]:
    """Each picture's best correlation with a window of a tile, under all eight moves, and that tile's position."""
    samples = np.array([_bands(picture, (_WINDOW,))[0] for picture in pictures])
    levels = [_bands(tile, _SIDES) for tile in tiles]
    wanted = np.ones((len(samples), len(levels)), bool)
    if len(levels) > _SHORTLIST:
        small = _moved([_halved(sample) for sample in samples])
        rough = np.array([_best(small, [_halved(level) for level in own]) for own in levels]).T
        wanted = rough >= np.partition(rough, -_SHORTLIST)[:, -_SHORTLIST, None]
    moved, scores = _moved(samples), np.zeros(wanted.shape, np.float32)
    for at in np.flatnonzero(wanted.any(0)):
        scores[wanted[:, at], at] = _best(moved[wanted[:, at]], levels[at])
    return scores.max(1).clip(max=1), scores.argmax(1)


def _bands(picture: Picture, sides: Iterable[int]) -> list[Grey]:
    grey = luma(picture).astype(np.float32)
    resized = (cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA) for side in sides)
    return [np.asarray(cv2.GaussianBlur(own, (0, 0), 0.7) - cv2.GaussianBlur(own, (0, 0), 3)) for own in resized]


def _halved(band: Grey) -> Grey:
    return np.asarray(cv2.resize(band, (len(band) // 2,) * 2, interpolation=cv2.INTER_AREA))


def _moved(samples: Iterable[Grey]) -> Grey:
    """As (sample, move, pixel)."""
    return _unit(np.array([[move(sample, name).ravel() for name in MOVES] for sample in samples]))


def _best(moved: Grey, levels: list[Grey]) -> Grey:
    pixels, side = moved.shape[2], len(levels[0])
    windows = np.concatenate([sliding_window_view(level, (side, side)).reshape(-1, pixels) for level in levels])
    return np.asarray((moved.reshape(-1, pixels) @ _unit(windows).T).reshape(len(moved), -1).max(1))


def _unit(rows: Grey) -> Grey:
    """The floor under the norm keeps the rounding noise of a flat picture from matching anything."""
    centred = rows - rows.mean(-1, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1))
