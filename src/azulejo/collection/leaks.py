"""Tiles on different sides of the split that look like one design."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations

from azulejo.collection.duplicates import SAME_DESIGN, copies_between, outlines
from azulejo.files.png import Picture

# Checked against the real tiles' designs, and against recoloured tiles, by `benchmarks/copies.py`.
_NEAR, _NEAR_IN_OUTLINE = 0.68, 0.6
_SIDES = {"train": "training", "validation": "validation", "test": "held-out"}


@dataclass(frozen=True)
class Lookalike:
    first: str
    second: str
    likeness: float
    # A leak stops a run. The others are near matches, which a person must judge.
    is_leak: bool
    message: str


def lookalikes(
    tiles: Mapping[str, tuple[str, str]], read: Callable[[str], Picture], distinct: Collection[Collection[str]] = ()
) -> list[Lookalike]:
    """The closest one of each tile that has any. `tiles` has each one's side and design, by id."""
    outlined, differ = cache(lambda name: outlines(read(name))[..., 0].copy()), set(map(frozenset, distinct))
    found = []
    for sides in combinations(_SIDES, 2):
        ones, others = ([name for name in sorted(tiles) if tiles[name][0] == side] for side in sides)
        for recoloured, view in ((False, read), (True, lambda name: outlined(name)[..., None].repeat(3, 2))):
            for first, second, likeness in copies_between(
                ones, others, view, _NEAR_IN_OUTLINE if recoloured else _NEAR
            ):
                designs = [tiles[first][1], tiles[second][1]]
                looks_the_same, overruled = likeness >= SAME_DESIGN and not recoloured, frozenset(designs) in differ
                message = (
                    f"{_SIDES[sides[0]]} tile '{first}' {'looks like' if looks_the_same else 'is a near match of'}"
                    f" {_SIDES[sides[1]]} tile '{second}'{', colours aside' if recoloured else ''}"
                    f" (likeness {likeness:.2f}); "
                )
                if overruled:
                    message += "distinct_designs says that they differ"
                else:
                    message += (
                        f"set its design to '{designs[1]}', or add {designs} to distinct_designs if they do differ"
                    )
                found.append(Lookalike(first, second, round(likeness, 3), looks_the_same and not overruled, message))
    found.sort(key=lambda pair: (pair.is_leak, pair.likeness))
    return list({pair.first: pair for pair in found}.values())[::-1]
