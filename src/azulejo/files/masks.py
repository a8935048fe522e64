"""Masks of a photo's losses, as their makers meant them."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from azulejo.errors import InputError
from azulejo.files.photos import read_stored

Mask = NDArray[np.bool_]
MAX_LOST = 0.8
HOW_TO_MASK = "paint the losses white on a black picture of the same size, and give that as the mask"
# A mask has a few flat tones. The rest is its soft edges and a JPEG's noise, and a picture has far more of that.
_TONES, _NOISE, _MOST_BETWEEN = 5, 6, 0.15
_SAMPLED = 2**20


def read_mask(path: Path, shape: tuple[int, ...]) -> Mask:
    """True at the marks: what is not black, or else not of the commonest colour; or at the lesser side of its alpha."""
    pixels = _rgba(path)
    if pixels.shape[:2] != tuple(shape):
        raise InputError(
            f"{path} is {pixels.shape[1]} x {pixels.shape[0]} px but its picture is {shape[1]} x {shape[0]}; draw the"
            " mask at that size"
        )
    clear = pixels[..., 3] <= (int(pixels[..., 3].min()) + int(pixels[..., 3].max())) // 2
    lost = _marks(path, pixels[..., :3]) if clear.all() else _by_alpha(path, pixels[..., :3], clear)
    if not lost.any():
        raise InputError(f"the mask {path} is all of one colour; paint the losses white on black")
    if lost.mean() > MAX_LOST:
        raise InputError(
            f"the mask {path} calls {lost.mean():.0%} of its picture lost, so it may be inverted; paint the losses"
            " white on black"
        )
    return lost


def is_mask(path: Path) -> bool:
    """Whether it is flat tones and no picture."""
    pixels = _rgba(path)
    return _tones(pixels[..., :3] * (pixels[..., 3:] > 127)) is not None


def is_white_on_black(path: Path) -> bool:
    pixels = _rgba(path)
    return bool(
        np.array_equal(read_mask(path, pixels.shape[:2]), (pixels[..., :3].mean(2) > 127) | (pixels[..., 3] < 128))
    )


def _rgba(path: Path) -> NDArray[np.uint8]:
    image = read_stored(path)
    if image.mode.startswith("I;16"):
        values = np.asarray(image)
        grey = (values >> 8 if values.max() > 255 else values).astype(np.uint8)
        return np.dstack([grey, grey, grey, np.full_like(grey, 255)])
    return np.asarray(image.convert("RGBA"))


def _by_alpha(path: Path, colours: NDArray[np.uint8], clear: Mask) -> Mask:
    """Marks on a clear layer, or losses erased from the photo or from a filled layer."""
    tones = _tones(colours[~clear])
    if tones is None:
        return clear
    if (tones.max(1) <= _NOISE).any() and (tones.min(1) >= 255 - _NOISE).any():
        raise InputError(f"the mask {path} has black, white and clear parts, so its alpha is ambiguous; flatten it")
    return clear if clear.mean() < 0.5 else ~clear


def _marks(path: Path, colours: NDArray[np.uint8]) -> Mask:
    if (tones := _tones(colours)) is None:
        raise InputError(f"the mask {path} is a picture, not black and white; paint the losses on a layer of their own")
    darkest = tones[tones.max(1).argmin()]
    ground = darkest if darkest.max() <= _NOISE else tones[0]
    distances = np.abs(colours.astype(np.int16) - ground).max(2)
    # Labels may be the values 1 and 2, or dim colours beside bright ones. Greys under a white are its soft edge.
    peak, steps = int(distances.max()), np.abs(tones - ground).max(1)
    coloured = steps[(np.ptp(tones - ground, axis=1) > 8 * _NOISE)]
    return np.asarray(distances > (0 if peak < 4 * _NOISE else min([peak, *coloured]) / 2))


def _tones(colours: NDArray[np.uint8]) -> NDArray[np.int16] | None:
    """Its few colours, the commonest first; None for a picture."""
    flat = colours.reshape(-1, 3)
    rest = flat[:: max(1, len(flat) // _SAMPLED)].astype(np.int16)
    allowed = _MOST_BETWEEN * len(rest)
    tones: list[NDArray[np.int16]] = []
    while len(rest) and len(tones) < _TONES:
        _, first, counts = np.unique(rest @ np.array([65536, 256, 1]), return_index=True, return_counts=True)
        tones.append(rest[first[counts.argmax()]])
        rest = rest[np.abs(rest - tones[-1]).max(1) > _NOISE]
    return np.array(tones) if len(rest) <= allowed else None
