"""A tile's colours by their common names, as prompts give them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture

HUES = ("red", "pink", "orange", "brown", "yellow", "green", "turquoise", "blue", "purple")
NEUTRALS = ("black", "grey", "white")
COLOURS = (*HUES, *NEUTRALS)
_SIDE = 128
# The share of a tile from which a colour is named. A little paint is noticed sooner than a little grey.
_LEAST_HUE, _LEAST_NEUTRAL = 0.06, 0.18
_MOST_HUES = 3


def colours_of(picture: Picture) -> list[str]:
    """The main hues, largest first, and then the main one of black, grey and white."""
    small = np.asarray(cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST), np.uint8)
    counts = np.bincount(_name_pixels(small).ravel(), minlength=len(COLOURS))
    shares = dict(zip(COLOURS, counts / counts.sum(), strict=True))
    ranked = sorted(COLOURS, key=lambda name: -shares[name])
    hues = [name for name in ranked if name in HUES and shares[name] >= _LEAST_HUE][:_MOST_HUES]
    neutrals = [name for name in ranked if name in NEUTRALS and shares[name] >= _LEAST_NEUTRAL]
    return hues + neutrals[:1] if hues else [name for name in ranked[:2] if shares[name] >= _LEAST_HUE]


def palette_of(picture: Picture) -> str:
    """Such as "blue and white", or "green, yellow and white"."""
    *first, last = colours_of(picture)
    return f"{', '.join(first)} and {last}" if first else last


def _name_pixels(picture: Picture) -> NDArray[np.intp]:
    """Each pixel's place in `COLOURS`, by the first rule that fits its lightness, chroma and hue in CIE Lab."""
    lightness, a, b = cv2.split(cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    # White glaze is often cream, or takes the tint of the light, so a light colour needs more chroma to be a hue.
    cream = (hue > 50) & (hue < 115) & (lightness > 60)
    neutral = chroma < np.select([cream, lightness > 80], [24, 16], 11)
    reddish = (hue < 48) | (hue >= 345)
    rules = [
        ("black", neutral & (lightness < 30)),
        ("grey", neutral & (lightness < 60)),
        ("white", neutral),
        ("pink", reddish & (lightness > 60)),
        ("red", reddish & (chroma > 22)),
        ("brown", reddish | ((hue < 98) & (lightness < 50)) | ((hue < 76) & (chroma < 38))),
        ("orange", hue < 74),
        ("yellow", hue < 104),
        ("green", hue < 185),
        ("turquoise", hue < 228),
        ("blue", hue < 306),
    ]
    return np.select([fits for _, fits in rules], [COLOURS.index(name) for name, _ in rules], COLOURS.index("purple"))
