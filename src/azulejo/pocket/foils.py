"""Flat pictures that are no tiles, though an encoder finds them like painted ones: graphics and print."""

import string
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from azulejo.files.png import Picture

_SIDE = 320
_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif.ttf", "DejaVuSansMono.ttf", "cmss10.ttf", "cmr10.ttf")


def graphic(rng: np.random.Generator) -> Picture:
    """Shapes of one colour each, on a plain or graded ground."""
    tones = [_colour(rng) for _ in range(rng.integers(2, 7))]
    image = Image.fromarray(_ground(rng, tones[0], graded=rng.random() < 0.3))
    pen, largest = ImageDraw.Draw(image), rng.uniform(0.08, 0.35) * _SIDE
    for _ in range(rng.integers(1, 20)):
        centre, radius = rng.uniform(0.1, 0.9, 2) * image.size, rng.uniform(0.4, 1) * largest
        ink = {str(rng.choice(["fill", "fill", "outline"])): tones[rng.integers(1, len(tones))]}
        if (sides := rng.integers(2, 6)) == 2:
            pen.ellipse([*(centre - radius), *(centre + radius)], width=3, **ink)
        else:
            pen.regular_polygon((*centre, radius), int(sides), rng.choice([0, rng.uniform(0, 90)]), width=3, **ink)
    return np.asarray(image)


def printed(rng: np.random.Generator) -> Picture:
    """A notice, a label or a page, as photographed."""
    ground = _colour(rng)
    ink = (25, 25, 25) if np.mean(ground) > 130 else (245, 245, 245)
    image, lines = Image.fromarray(_ground(rng, ground, graded=False)), int(rng.choice([1, 2, 3, 4, 6, 10, 18]))
    pen, size = ImageDraw.Draw(image), min(image.height / (1.3 * lines + 1), image.width / 5)
    font, centred = ImageFont.truetype(_font(str(rng.choice(_FONTS))), size), rng.random() < 0.5
    case = [str.upper, str.title, str.capitalize][rng.integers(3)]
    text = "\n".join(case(_words(rng, int(1.35 * image.width / size))) for _ in range(lines))
    pen.multiline_text(np.divide(image.size, 2).tolist(), text, ink, font, "mm", align="center" if centred else "left")
    lit = np.asarray(image) * np.linspace(rng.uniform(0.7, 1), rng.uniform(0.7, 1), image.width)[:, None]
    grainy = cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.4, 1)) + rng.normal(0, 2, lit.shape)
    return np.asarray(grainy.clip(0, 255), np.uint8)


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    vivid, grey = rng.integers(0, 256, 3), np.full(3, rng.choice([0, 128, 235, 255, 255]))
    return tuple((grey if rng.integers(2) else vivid).tolist())


def _ground(rng: np.random.Generator, colour: tuple[int, ...], graded: bool) -> Picture:
    corners = rng.integers(0, 256, (2, 2, 3)) if graded else np.tile(colour, (2, 2, 1))
    return np.asarray(cv2.resize(corners.astype(np.uint8), (round(_SIDE * rng.choice([0.75, 1, 1.4, 2])), _SIDE)))


def _words(rng: np.random.Generator, letters: int) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase + "aeiou" * 3 + " " * 7), letters)).strip()


@cache
def _font(name: str) -> Path:
    return Path(matplotlib.get_data_path(), "fonts/ttf", name)
