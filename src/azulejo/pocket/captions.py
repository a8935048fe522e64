"""Captions for painted tiles, in the many wordings that a sheet might use."""

from string import ascii_lowercase

import numpy as np

from azulejo.geometry.square import class_of
from azulejo.pocket.painter.palettes import PALETTES
from azulejo.pocket.painter.tile import Design

MOTIF_WORDS = {
    "floral": ("floral", "floral", "flower", "flowers", "rosette", "tulips", "leaves", "roses"),
    "scroll": ("scroll", "scrolls", "spirals"),
    "geometric": ("geometric", "geometric", "star", "stars"),
    "sign": ("sign", "street sign", "lettering"),
    "figure": ("figure", "portrait", "woman", "man"),
    "landscape": ("landscape", "hills", "trees"),
    "architecture": ("architecture", "building", "houses"),
}
SYMMETRY_WORDS = {"central": "central symmetry", "diagonal": "diagonal symmetry", "none": "no symmetry"}
# The encoder learns to pass over these, so no style comes with the word "azulejo".
NEUTRAL_WORDS = (
    "a an the of in with around inside azulejo tile panel ornament pattern design motif painted glazed "
    "ceramic portuguese macao traditional old bold pale small frame border corner scene relief mosaic textile"
).split()
ATTRIBUTES = (*PALETTES, *MOTIF_WORDS, *SYMMETRY_WORDS)


def vocabulary() -> list[str]:
    phrases = [*PALETTES, *SYMMETRY_WORDS.values(), *NEUTRAL_WORDS, *sum(MOTIF_WORDS.values(), ())]
    return sorted(set(" ".join(phrases).split()))


def caption(design: Design, rng: np.random.Generator) -> tuple[str, list[str]]:
    """A caption that leaves some of the design unsaid, and the attributes that it does name."""
    if rng.random() < 0.08:
        return "", []
    symmetry = class_of(design.group)
    sayable = (
        (design.palette, design.palette, 0.7),
        (design.motif, str(rng.choice(MOTIF_WORDS[design.motif])), 0.9),
        (symmetry, SYMMETRY_WORDS[symmetry], 0.75),
    )
    said = {attribute: words for attribute, words, chance in sayable if rng.random() < chance}
    phrases = [*said.values(), *rng.choice(NEUTRAL_WORDS, rng.integers(7))]
    phrases += ["".join(rng.choice(list(ascii_lowercase), rng.integers(3, 8))) for _ in range(rng.integers(3))]
    return "".join(f"{phrase}{rng.choice([' ', ' ', ', '])}" for phrase in rng.permutation(phrases)).strip(", "), list(
        said
    )
