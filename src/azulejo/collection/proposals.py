"""Proposing designs and roles for rows that have none."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from azulejo.collection.duplicates import SAME_DESIGN, copies_between
from azulejo.collection.row import HELD_OUT, Row
from azulejo.files import digest
from azulejo.files.png import Picture
from azulejo.geometry import tolerant
from azulejo.geometry.square import class_of

_HELD_OUT_SHARE = 0.25
# Text2img compares with three held-out designs besides the reference's own.
_HELD_OUT_LEAST = 4
# Stricter than the workflow's leak check, so that the proposed sheet passes it.
_LIKENESS = SAME_DESIGN - 0.05


@dataclass
class Tile:
    row: Row
    picture: Picture
    scores: tolerant.Scores
    # Its shortest side in the photo.
    pixels: float
    # Whether its design and role are still open.
    new: bool = True

    @property
    def group(self) -> str:
        return tolerant.settle(self.scores, self.row.symmetry)

    @property
    def merit(self) -> float:
        """As a reference: clearly symmetric, and large enough to be sharp."""
        return (tolerant.group_score(self.scores, self.group) if self.group != "none" else 0.1) * min(self.pixels, 256)


def propose(tiles: list[Tile]) -> None:
    """Mark the copies of each design and, if no tile is a reference yet, choose the held-out ones."""
    usable = {tile.row.id: tile for tile in tiles if tile.row.role != "review"}
    best = sorted(max(own, key=lambda tile: tile.merit).row.id for own in _by_design(usable.values()).values())

    def picture(name: str) -> Picture:
        return usable[name].picture

    _join(usable, copies_between(best, best, picture, _LIKENESS))
    if usable and not any(tile.row.role == "reference" for tile in tiles):
        _split(list(usable.values()))
    while True:
        held = {tile.row.design for tile in usable.values() if tile.row.role in HELD_OUT}
        for tile in usable.values():
            if tile.new and tile.row.role == "train" and tile.row.design in held:
                tile.row.role = "test"
        training, held_out = (
            [name for name, tile in sorted(usable.items()) if (tile.row.design in held) == wanted]
            for wanted in (False, True)
        )
        if not _join(usable, copies_between(training, held_out, picture, _LIKENESS)):
            return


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
        open_names = {name for name in names if all(tile.new for tile in designs[name])}
        chosen = min(names - open_names or names)
        for name in open_names - {chosen}:
            changed = True
            for tile in designs[name]:
                tile.row.design = chosen
    return changed


def _split(tiles: list[Tile]) -> None:
    """Designs that share a photo stay on one side: they share its light, and may be parts of one pattern."""
    linked = DisjointSet({tile.row.design for tile in tiles})
    first_in = {tile.row.image: tile.row.design for tile in tiles}
    for tile in tiles:
        linked.merge(tile.row.design, first_in[tile.row.image])
    sides = linked.subsets() if linked.n_subsets > 2 else [{design} for design in linked]
    sides.sort(key=lambda designs: digest.of_data(sorted(designs)))
    ranked = sorted(tiles, key=lambda tile: (tile.row.role != "test", -tile.merit, tile.row.id))
    references = [
        found
        for kind in ("central", "diagonal")
        if (found := next((tile for tile in ranked if class_of(tile.group) == kind), None))
    ]
    references = (references or ranked)[: max(1, min(2 if references else 1, len(sides) - 1))]
    chosen = [designs for designs in sides if any(tile.row.design in designs for tile in references)]
    wanted = min(max(_HELD_OUT_LEAST, round(_HELD_OUT_SHARE * len(sides))), len(sides) * 2 // 3)
    if not any(tile.row.role == "test" for tile in tiles):
        chosen += [designs for designs in sides if designs not in chosen][: max(0, wanted - len(chosen))]
    for tile in tiles:
        if any(tile.row.design in designs for designs in chosen):
            tile.row.role = "test"
    for tile in references:
        tile.row.role = "reference"
