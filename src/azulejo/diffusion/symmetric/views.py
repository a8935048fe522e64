"""A few photographed tiles as many pictures to learn from, so that the network learns their style and not the tiles."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from azulejo.diffusion.symmetric.groups import QUADRANT_GROUPS
from azulejo.diffusion.symmetric.lessons import View
from azulejo.diffusion.symmetric.model import SymmetricModel, network_group, prepared
from azulejo.diffusion.symmetric.words import BLOCK, words_in
from azulejo.files.png import Picture
from azulejo.geometry.laying import module, wall
from azulejo.geometry.warp import resize
from azulejo.palette import colours_of
from azulejo.progress import progress

# The network is told how a view was altered, and is never asked for an altered tile (Karras et al. 2022).
_LARGER, _SMALLER, _SHIFTED, _TURNED, _RECOLOURED = "<larger>", "<smaller>", "<shifted>", "<turned>", "<recoloured>"
MARKS = (BLOCK, _LARGER, _SMALLER, _SHIFTED, _TURNED, _RECOLOURED)
_ALTERED_SHARE = 0.3
# In all, and at least one for each picture.
_ALTERED_VIEWS = 600


@dataclass(frozen=True)
class TrainingTile:
    read: Callable[[], Picture]
    group: str
    design: str
    # Empty if it is not known.
    motif: str


class _Version(NamedTuple):
    picture: Picture
    group: str
    marks: tuple[str, ...] = ()


def views_of(tiles: Sequence[TrainingTile], model: SymmetricModel, side: int, steps: int, seed: int) -> Iterator[View]:
    """Each tile as it is and altered, for a training of so many steps. Every design has the same weight."""
    copies, shown = Counter(tile.design for tile in tiles), progress("Tiles prepared", len(tiles))
    count = max(1, round(min(steps, _ALTERED_VIEWS) / len(tiles)))
    for number, tile in enumerate(tiles):
        rng, motif = np.random.default_rng([seed, number]), words_in(tile.motif)
        originals = _originals(prepared(tile.read(), tile.group, side), network_group(tile.group))
        weight = 1 / (copies[tile.design] * len(originals))
        for original in originals:
            altered = [(_altered(original, rng), _ALTERED_SHARE / count) for _ in range(count)]
            for (picture, group, marks), share in [(original, 1 - _ALTERED_SHARE), *altered]:
                yield View(model.encode(picture).half().cpu(), group, colours_of(picture), motif, marks, share * weight)
        shown.update()


def _originals(picture: Picture, group: str) -> list[_Version]:
    """A diagonal tile also comes as the two blocks of four that it makes, one around each end of its axis."""
    if group != "diag":
        return [_Version(picture, group)]
    side = len(picture)
    block = resize(wall(picture, module("rotate", group)), (side, side))
    blocks = [_Version(one, "d4", (BLOCK,)) for one in (block, np.roll(block, side // 2, (0, 1)))]
    return [_Version(picture, group), *blocks]


def _altered(original: _Version, rng: np.random.Generator) -> _Version:
    """Zoomed and, by chance, shifted by half a tile, turned by an eighth or recoloured. It keeps its symmetry."""
    picture, group, marks = original
    side, zoom = len(picture), 2 ** (rng.choice([-1, 1, 1]) * rng.uniform(0.1, 0.55))
    marks += (_LARGER if zoom > 1 else _SMALLER,)
    if group in QUADRANT_GROUPS and rng.random() < 0.35:
        picture, marks = np.roll(picture, side // 2, (0, 1)), (*marks, _SHIFTED)
    degrees = 0
    if group in ("d4", "c4") and rng.random() < 0.35:
        degrees, marks = 45, (*marks, _TURNED)
    centre = rng.choice([-0.5, side - 0.5]) if group == "diag" else (side - 1) / 2
    mapping = cv2.getRotationMatrix2D((centre, centre), degrees, zoom)
    warped = cv2.warpAffine(picture, mapping, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.5:
        hsv = cv2.cvtColor(warped, cv2.COLOR_RGB2HSV)
        hsv[..., 0] = (hsv[..., 0].astype(int) + rng.integers(180)) % 180
        warped, marks = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), (*marks, _RECOLOURED)
    return _Version(np.asarray(warped, np.uint8), group, marks)
