"""Captions for tiles that have none, from what can be measured."""

from azulejo.collection.proposals import Tile
from azulejo.collection.row import Row
from azulejo.geometry.square import symmetry_word
from azulejo.palette import palette_of

# It holds the proposed text again, so a caption that differs from it is a person's, wherever it was edited.
PROPOSED = "proposed_caption"


def wants_caption(row: Row) -> bool:
    return not row.caption or row.caption == row.extra.get(PROPOSED)


def propose_caption(tile: Tile) -> None:
    """In the words of the default text2img prompt."""
    row, symmetry = tile.row, symmetry_word(tile.group)
    motif = [] if row.motif == "unknown" else [f"{row.motif} ornament"]
    parts = [f"{palette_of(tile.picture)} {row.domain} tile", *motif, f"{symmetry} symmetry"]
    row.caption = ", ".join(parts)
    row.extra = row.extra | {PROPOSED: row.caption}
