"""The held-out designs that join the marked references with a few seeds each, and whether they are enough."""

from azulejo.collection.row import Row
from azulejo.files import digest
from azulejo.metrics.settings import MIN_REFERENCES
from azulejo.study.config import Config
from azulejo.study.tiles import Tiles


def joining(config: Config, tiles: Tiles) -> list[Row]:
    """In an order that adding a design does not disturb."""
    room = config.pool.designs - len({row.design for row in tiles.references})
    return _candidates(tiles)[: max(0, room)] if config.references == "pooled" else []


def shortage(config: Config, tiles: Tiles) -> str:
    """Why the pooled verdicts will decide little, and what to do; empty if there are enough references."""
    joined = len(joining(config, tiles))
    count = len({row.design for row in tiles.references}) + joined
    if count >= MIN_REFERENCES:
        return ""
    spare, steps = len(_candidates(tiles)) - joined, []
    if (lacking := MIN_REFERENCES - count - spare) > 0:
        domain, designs = tiles.references[0].domain, "design" if lacking == 1 else "designs"
        steps.append(f"hold out {lacking} more {designs} of '{domain}' (role 'test', with corners)")
    if config.references == "marked":
        steps.append("set `references: pooled`")
    if config.references != "held_out" and config.pool.designs < MIN_REFERENCES:
        steps.append(f"raise `pool.designs` to {MIN_REFERENCES}")
    return (
        f"There are too few references for most verdicts over all tiles: {count} of the {MIN_REFERENCES} designs that"
        f" those need. For more, {', and '.join(steps)}."
    )


def _candidates(tiles: Tiles) -> list[Row]:
    """One tile of each, a sound one if there is any. One without corners might not be found."""
    domains, marked = {row.domain for row in tiles.references}, {row.design for row in tiles.references}
    chosen: dict[str, Row] = {}
    for row in sorted(tiles.rows, key=lambda row: (digest.of_data(row.design), bool(row.mask), row.role, row.id)):
        if tiles.sides[row.design] == "test" and row.corners and row.domain in domains and row.design not in marked:
            chosen.setdefault(row.design, row)
    return list(chosen.values())
