"""Telling copies of one design, however they are turned, and a tile from the module that holds it."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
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
_CHUNK = 256


def copies_between(
    first: Sequence[str], second: Sequence[str], read: Callable[[str], Picture], threshold: float = SAME_DESIGN
) -> Iterator[tuple[str, str, float]]:
    """Pairs that show one design, with their likeness. Thumbnails choose the few pairs to look at closely."""
    read = lru_cache(64)(read)
    for ones, others, swapped in ((first, second, False), (second, first, True))[: 1 if first is second else 2]:
        if not ones or not others:
            return
        wholes = np.array(
            [[_thumbnail(move(small, name)) for name in MOVES] for small in (_small(read(name)) for name in others)]
        )
        for start in range(0, len(ones), _CHUNK):
            parts = np.array(
                [[_thumbnail(view) for view in _views(_small(read(name)))] for name in ones[start : start + _CHUNK]]
            )
            for name, views in zip(ones[start:], parts, strict=False):
                scores = (wholes.reshape(-1, _THUMB**2) @ views.T).reshape(len(others), -1)
                best = scores.max(axis=1)
                for at in np.argsort(-best, kind="stable")[: _CANDIDATES + (first is second)]:
                    if others[at] == name or best[at] < _WORTH_CHECKING:
                        continue
                    turn, view = divmod(int(scores[at].argmax()), len(views))
                    found = likeness(_views(read(name))[view], move(read(others[at]), list(MOVES)[turn]))
                    if found >= threshold:
                        yield (others[at], name, found) if swapped else (name, others[at], found)


def leak_message(training: str, held_out: str, design: str, found: float) -> str:
    return (
        f"training tile '{training}' looks like held-out tile '{held_out}' (likeness {found:.2f}); set its design to"
        f" '{design}'"
    )


def likeness(first: Picture, second: Picture) -> float:
    """Of the wholes and of the middles, whichever is less: street signs share a frame, not a design."""
    views = [(tolerant.strokes(picture), tolerant.strokes(_middle(picture))) for picture in (first, second)]
    return min(tolerant.agreement(one, other) for one, other in zip(*views, strict=True))


def _middle(picture: Picture) -> Picture:
    rows, columns = picture.shape[0] // 7, picture.shape[1] // 7
    return picture[rows : picture.shape[0] - rows, columns : picture.shape[1] - columns]


def _small(picture: Picture) -> Picture:
    return np.asarray(cv2.resize(picture, (4 * _THUMB,) * 2, interpolation=cv2.INTER_AREA))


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
