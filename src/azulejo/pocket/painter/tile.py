"""A whole painted tile, from its description and a seed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.square import class_of
from azulejo.pocket.painter import ornament, palettes, scenes, wear
from azulejo.pocket.painter.canvas import Canvas

ORNAMENTS = {"floral": ornament.floral, "scroll": ornament.scrolls, "geometric": ornament.geometric}
SCENES = {
    "sign": scenes.sign,
    "figure": scenes.figure,
    "landscape": scenes.landscape,
    "architecture": scenes.architecture,
}
MOTIFS = (*ORNAMENTS, *SCENES)


@dataclass(frozen=True)
class Design:
    motif: str
    palette: str
    group: str = "none"
    aspect: float = 1.0
    # Runs on into a copy of itself on every side, with no joint between them.
    seamless: bool = False


def random_design(rng: np.random.Generator, seamless: bool = False) -> Design:
    palette = str(rng.choice(list(palettes.PALETTES)))
    if not seamless and rng.random() < 0.18:
        return Design(str(rng.choice(list(SCENES))), palette)
    motif = str(rng.choice(list(ORNAMENTS), p=[0.45, 0.3, 0.25]))
    if seamless:
        return Design(motif, palette, str(rng.choice(["d4", "none"], p=[0.3, 0.7])), seamless=True)
    group = rng.choice(["d4", "c4", "diag", "antidiag", "none"], p=[0.5, 0.06, 0.18, 0.18, 0.08])
    return Design(motif, palette, str(group))


def paint(design: Design, rng: np.random.Generator, height: int, harshness: float = 0.5) -> NDArray[np.uint8]:
    """The design as a photographed RGB tile, `height` pixels tall."""
    picture = brushwork(design, rng, height)
    if not design.seamless and rng.random() < 0.6:
        picture = wear.grout(picture, rng, int(rng.integers(2, 6)) if design.motif in SCENES else 1)
    return wear.photograph(picture, rng, harshness)


def brushwork(design: Design, rng: np.random.Generator, height: int) -> wear.Picture:
    """The design as it leaves the workshop, with no joints."""
    width = round(height * design.aspect)
    colours = palettes.mix(design.palette, rng)
    canvas = Canvas(2 * width, 2 * height, colours, rng, design.group, wrap=design.seamless)
    if design.motif in SCENES:
        SCENES[design.motif](canvas)
    elif class_of(design.group) == "central":
        ORNAMENTS[design.motif](canvas)
    elif class_of(design.group) == "diagonal":
        corner = 1 + 1j if design.group == "diag" else 1 - 1j
        ornament.quadrant(canvas, design.motif, corner * rng.choice([-1, 1]))
    else:
        ornament.scattered(canvas, design.motif)
    drawing = np.asarray(cv2.resize(canvas.pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    return wear.brush(drawing, colours[0], rng)
