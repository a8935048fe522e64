"""Proposing designs and roles for rows that have none."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from scipy.cluster.hierarchy import DisjointSet

from azulejo.collection.duplicates import SAME_DESIGN, copies_between
from azulejo.collection.merit import is_presentable
from azulejo.collection.row import SET_ASIDE, Row, sides_of_designs
from azulejo.files import digest
from azulejo.files.png import Picture
from azulejo.geometry import tolerant
from azulejo.geometry.square import class_of

_HELD_OUT_SHARE = 0.25
# Text2img compares with three held-out designs besides the reference's own, and pooled verdicts need eight.
_HELD_OUT_LEAST, _HELD_OUT_WANTED = 4, 8
# Stricter than the workflow's leak check, so that the proposed sheet passes it.
_LIKENESS = SAME_DESIGN - 0.05


@dataclass
class Tile:
    row: Row
    picture: Picture
    # Its shortest side in the photo.
    pixels: float
    # Whether its role is still open, and its design's name.
    new: bool = True
    unnamed: bool = True

    @cached_property
    def scores(self) -> tolerant.Scores:
        return tolerant.move_scores(self.picture)

    @cached_property
    def group(self) -> str:
        is_lettering = self.row.motif == "sign" and not self.row.symmetry
        return "none" if is_lettering else tolerant.settle(self.scores, self.row.symmetry)

    @cached_property
    def merit(self) -> float:
        """As a reference: clearly symmetric, and large enough to be sharp."""
        return (tolerant.group_score(self.scores, self.group) if self.group != "none" else 0.1) * min(self.pixels, 256)


def propose(tiles: list[Tile]) -> list[tuple[str, str, float]]:
    """Mark the copies of each design and choose the held-out ones among the new.

    Returns the training and held-out tiles that still look alike, as their designs were not its own to name.
    """
    usable = {tile.row.id: tile for tile in tiles if tile.row.role not in SET_ASIDE}
    best = sorted(max(own, key=lambda tile: tile.merit).row.id for own in _by_design(usable.values()).values())

    def picture(name: str) -> Picture:
        return usable[name].picture

    everyone = {tile.row.id: tile for tile in tiles}
    _join(everyone, copies_between(best, best, picture, _LIKENESS))
    if any(tile.row.role == "reference" for tile in tiles):
        _hold_out_of_batch(list(usable.values()))
    elif any(tile.new for tile in usable.values()):
        _split(list(usable.values()))
    while True:
        sides = sides_of_designs(tile.row for tile in usable.values())
        for tile in usable.values():
            if tile.new and tile.row.role == "train":
                tile.row.role = sides[tile.row.design]
        training, held_out = (
            [name for name, tile in sorted(usable.items()) if (sides[tile.row.design] == "train") == wanted]
            for wanted in (True, False)
        )
        alike = list(copies_between(training, held_out, picture, _LIKENESS))
        if not _join(everyone, alike):
            return alike


def _by_design(tiles: Iterable[Tile]) -> dict[str, list[Tile]]:
    designs = defaultdict(list)
    for tile in tiles:
        designs[tile.row.design].append(tile)
    return designs


def _join(tiles: dict[str, Tile], pairs: Iterable[tuple[str, str, float]]) -> bool:
    """Give linked designs one name, leaving alone what the user has named. True if any changed."""
    designs, changed = _by_design(tiles.values()), False
    linked = DisjointSet(designs)
    for first, second, _ in list(pairs):
        linked.merge(tiles[first].row.design, tiles[second].row.design)
    for names in linked.subsets():
        open_names = {name for name in names if all(tile.new and tile.unnamed for tile in designs[name])}
        chosen = min(names - open_names or names)
        for name in open_names - {chosen}:
            changed = True
            for tile in designs[name]:
                tile.row.design = chosen
    return changed


def _inseparable(tiles: list[Tile]) -> list[set[str]]:
    """Designs that share a photo stay on one side: they share its light, and may be parts of one pattern."""
    linked = DisjointSet({tile.row.design for tile in tiles})
    first_in = {tile.row.image: tile.row.design for tile in tiles}
    for tile in tiles:
        linked.merge(tile.row.design, first_in[tile.row.image])
    sides = linked.subsets() if linked.n_subsets > 2 else [{design} for design in linked]
    return sorted(sides, key=lambda designs: digest.of_data(sorted(designs)))


def _hold_out_of_batch(tiles: list[Tile]) -> None:
    """A later batch holds out its share of the designs that are new, unless it came with a split of its own."""
    if any(tile.new and tile.row.role != "train" for tile in tiles):
        return
    known, sides = {tile.row.design for tile in tiles if not tile.new}, sides_of_designs(tile.row for tile in tiles)
    groups = _inseparable(tiles)
    new = [designs for designs in groups if not designs & known]
    # What the collection as a whole lacks counts too, or else small batches would never hold out anything.
    lacking = int(_HELD_OUT_SHARE * len(groups)) - sum(any(sides[one] == "test" for one in own) for own in groups)
    wanted = max(round(_HELD_OUT_SHARE * len(new)), min(lacking, math.ceil(_HELD_OUT_SHARE * len(new))))
    chosen = set().union(*new[:wanted])
    for tile in tiles:
        if tile.row.design in chosen:
            tile.row.role = "test"


def _split(tiles: list[Tile]) -> None:
    sides = _inseparable(tiles)
    # A split that the user has made stays: references then come from its held-out side.
    held_out = [tile for tile in tiles if tile.row.role == "test"]
    candidates = held_out or [tile for tile in tiles if tile.new and tile.row.role == "train"]
    ranked = sorted(
        (tile for tile in candidates if is_presentable(tile.picture)), key=lambda tile: (-tile.merit, tile.row.id)
    )
    references = [
        found
        for kind in ("central", "diagonal")
        if (found := next((tile for tile in ranked if class_of(tile.group) == kind), None))
    ]
    references = (references or ranked)[: max(1, min(2 if references else 1, len(sides) - 1))]
    chosen = [designs for designs in sides if any(tile.row.design in designs for tile in references)]
    wanted = max(_HELD_OUT_LEAST, min(_HELD_OUT_WANTED, len(sides) // 3), round(_HELD_OUT_SHARE * len(sides)))
    wanted = min(wanted, len(sides) * 2 // 3)
    if not held_out:
        chosen += [designs for designs in sides if designs not in chosen][: max(0, wanted - len(chosen))]
    for tile in tiles:
        if tile.new and tile.row.role == "train" and any(tile.row.design in designs for designs in chosen):
            tile.row.role = "test"
    for tile in references:
        tile.row.role = "reference"
