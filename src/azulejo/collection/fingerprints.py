"""A fingerprint of a tile's strokes, by which trained weights can say what they saw without holding the picture."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry.square import MOVES, move
from azulejo.geometry.warp import luma

_SIDE = 32
# The share of bits in which a tile agrees with itself after it is saved again, resized or cut a little otherwise.
_SAME_TILE = 0.85


def fingerprint(picture: Picture) -> str:
    """For each of 32 x 32 places, whether it is lighter than its surroundings."""
    return b64encode(np.packbits(_bits(picture)).tobytes()).decode()


def recognised(pictures: Iterable[tuple[str, Picture]], fingerprints: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The name of each picture that has one of the fingerprints, however it is turned, and the name of that."""
    if not fingerprints:
        return
    names = list(fingerprints)
    known = _signs(np.array([np.unpackbits(np.frombuffer(b64decode(fingerprints[name]), np.uint8)) for name in names]))
    for name, picture in pictures:
        moved = _signs(np.array([move(_bits(picture), turn).ravel() for turn in MOVES]))
        agreement = ((moved @ known.T).max(0) / _SIDE**2 + 1) / 2
        if agreement.max() >= _SAME_TILE:
            yield name, names[agreement.argmax()]


def _bits(picture: Picture) -> NDArray[np.bool_]:
    grey = cv2.resize(luma(picture).astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.7) > cv2.GaussianBlur(grey, (0, 0), 2))


def _signs(bits: NDArray[np.generic]) -> NDArray[np.float32]:
    return np.where(bits, np.float32(1), np.float32(-1))
