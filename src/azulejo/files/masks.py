"""Masks of a photo's losses."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from azulejo.errors import InputError
from azulejo.files.photos import read_photo

Mask = NDArray[np.bool_]


def read_mask(path: Path, shape: tuple[int, ...]) -> Mask:
    lost = np.asarray(read_photo(path).mean(axis=2) > 127)
    if lost.shape != shape:
        raise InputError(
            f"{path} is {lost.shape[1]} x {lost.shape[0]} px but its picture is {shape[1]} x {shape[0]}; draw the mask"
            " at that size"
        )
    if lost.all() or not lost.any():
        raise InputError(
            f"{path} is all {'white or transparent' if lost.all() else 'black'}; paint the losses white on black"
        )
    return lost
