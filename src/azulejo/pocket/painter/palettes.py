"""Glaze palettes: a ground and three inks, the first of which draws outlines."""

import numpy as np
from numpy.typing import NDArray

_GLAZES = {
    "white": (232, 232, 226),
    "cream": (226, 212, 178),
    "navy": (26, 36, 92),
    "cobalt": (44, 74, 160),
    "sky": (128, 158, 206),
    "forest": (26, 74, 48),
    "green": (58, 132, 84),
    "sage": (146, 182, 134),
    "umber": (66, 40, 26),
    "brown": (132, 82, 46),
    "tan": (192, 152, 108),
    "wine": (112, 24, 32),
    "red": (186, 52, 42),
    "rose": (218, 140, 128),
    "plum": (66, 32, 78),
    "purple": (122, 72, 138),
    "lilac": (182, 150, 192),
    "black": (26, 26, 30),
    "grey": (128, 128, 130),
    "yellow": (232, 190, 58),
    "orange": (218, 122, 40),
    "teal": (36, 138, 146),
}

PALETTES = {
    "blue and white": "white navy cobalt sky",
    "green and white": "white forest green sage",
    "brown and white": "white umber brown tan",
    "red and white": "white wine red rose",
    "purple and white": "white plum purple lilac",
    "black and white": "white black black grey",
    "blue and yellow": "white navy cobalt yellow",
    "green and yellow": "yellow forest green white",
    "orange and blue": "orange navy cobalt cream",
    "red and green": "cream forest red green",
    "polychrome": "cream navy orange green",
    "dark polychrome": "black cream teal orange",
    "white on blue": "cobalt white white sky",
    "yellow on red": "wine cream yellow orange",
}


def mix(name: str, rng: np.random.Generator) -> NDArray[np.float64]:
    """Ground and inks as four RGB rows, varied as one firing differs from the next."""
    colours = np.array([_GLAZES[glaze] for glaze in PALETTES[name].split()], float)
    grey = colours.mean(axis=1, keepdims=True)
    colours = grey + (colours - grey) * rng.uniform(0.7, 1.25) + rng.normal(0, 6, (4, 3))
    return np.clip(colours, 0, 255)


def improvise(rng: np.random.Generator) -> NDArray[np.float64]:
    """A ground, an outline and two to four inks as RGB rows: a named palette, or any glazes together."""
    if rng.random() < 0.4:
        return mix("blue and white" if rng.random() < 0.35 else str(rng.choice(list(PALETTES))), rng)
    ground = rng.choice(["white", "cream"], p=[0.7, 0.3]) if rng.random() < 0.7 else rng.choice(list(_GLAZES))
    others = [name for name in _GLAZES if name != ground]
    outline = rng.choice([name for name in ("navy", "navy", "black", "umber", "cobalt", "white") if name != ground])
    names = [ground, outline, *rng.choice(others, rng.integers(2, 5), replace=False)]
    colours = np.array([_GLAZES[name] for name in names], float)
    grey = colours.mean(axis=1, keepdims=True)
    colours = grey * rng.uniform(0.9, 1.12) + (colours - grey) * rng.uniform(0.6, 1.4)
    return np.clip(colours + rng.normal(0, 7, colours.shape), 0, 255)
