"""Telling copies of one design, however they are turned, and a tile from the module that holds it."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry import tolerant
from azulejo.geometry.square import MOVES, move

# Checked against the real tiles' designs by `benchmarks/symmetry.py`.
SAME_DESIGN = 0.75
_THUMB = 16
_CANDIDATES = 3
_WORTH_CHECKING = 0.45
_CHUNK = 32
_OUTLINED = 128


def copies_between(
    first: Sequence[str], second: Sequence[str], read: Callable[[str], Picture], threshold: float = SAME_DESIGN
) -> Iterator[tuple[str, str, float]]:
    """Pairs that show one design, with their likeness. Thumbnails choose the few pairs to look at closely."""
    read = lru_cache(64)(read)
    if not first or not second:
        return
    thumbnails = {name: _thumbnails(read(name)) for name in dict.fromkeys([*first, *second])}
    for ones, others, swapped in ((first, second, False), (second, first, True))[: 1 if first is second else 2]:
        wholes = np.concatenate([thumbnails[name][0] for name in others])
        for start in range(0, len(ones), _CHUNK):
            names = ones[start : start + _CHUNK]
            views = np.stack([thumbnails[name][1] for name in names], axis=1)
            # As (view, tile, other, move).
            scores = (views.reshape(-1, _THUMB**2) @ wholes.T).reshape(*views.shape[:2], len(others), len(MOVES))
            for row, best in enumerate(reduce(np.maximum, scores.max(0).transpose(2, 0, 1))):
                worth = np.flatnonzero(best >= _WORTH_CHECKING)
                for at in worth[np.argsort(-best[worth], kind="stable")[: _CANDIDATES + (first is second)]]:
                    name, other = names[row], others[at]
                    view, turn = divmod(int(scores[:, row, at].argmax()), len(MOVES))
                    if other == name:
                        continue
                    found = likeness(_views(read(name))[view], move(read(other), list(MOVES)[turn]))
                    if found >= threshold:
                        yield (other, name, found) if swapped else (name, other, found)


def outlines(picture: Picture) -> Picture:
    """The edges between colours, as a grey picture that is much the same in any palette."""
    small = cv2.GaussianBlur(cv2.resize(picture, (_OUTLINED,) * 2, interpolation=cv2.INTER_AREA), (0, 0), 0.8)
    steps = np.array(np.gradient(small.astype(np.float32), axis=(0, 1)))
    strength = np.sqrt(np.linalg.norm(steps, axis=(0, 3)))
    return np.asarray(cv2.cvtColor((255 * strength / (strength.max() + 1e-6)).astype(np.uint8), cv2.COLOR_GRAY2RGB))


def likeness(first: Picture, second: Picture) -> float:
    """Of the wholes and of the middles, whichever is less: street signs share a frame, not a design."""
    views = [(tolerant.strokes(picture), tolerant.strokes(_middle(picture))) for picture in (first, second)]
    return min(tolerant.agreement(one, other) for one, other in zip(*views, strict=True))


def _middle(picture: Picture) -> Picture:
    rows, columns = picture.shape[0] // 7, picture.shape[1] // 7
    return picture[rows : picture.shape[0] - rows, columns : picture.shape[1] - columns]


def _thumbnails(picture: Picture) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Of the whole under each move, and of each view."""
    small = np.asarray(cv2.resize(picture, (4 * _THUMB,) * 2, interpolation=cv2.INTER_AREA), np.uint8)
    views = np.array([_thumbnail(view) for view in _views(small)])
    return np.array([move(views[0].reshape(_THUMB, _THUMB), name).ravel() for name in MOVES]), views


def _views(picture: Picture) -> list[Picture]:
    """The whole, the same pattern cut half a period further on, and each quarter."""
    rows, columns = picture.shape[0] // 2, picture.shape[1] // 2
    corners = list(product((0, rows), (0, columns)))
    return [np.roll(picture, corner, (0, 1)) for corner in corners] + [
        picture[top : top + rows, left : left + columns] for top, left in corners
    ]


def _thumbnail(picture: Picture) -> NDArray[np.float32]:
    grey = cv2.resize(
        cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY).astype(np.float32),
        (_THUMB,) * 2,
        interpolation=cv2.INTER_AREA,
    )
    band = (cv2.GaussianBlur(grey, (0, 0), 0.6) - cv2.GaussianBlur(grey, (0, 0), 3)).ravel()
    return np.asarray((band - band.mean()) / (np.linalg.norm(band - band.mean()) + 1e-3), np.float32)
