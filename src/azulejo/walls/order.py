"""What a conservator orders from a workshop: how many tiles of each design, and a clean picture of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from azulejo.files import digest
from azulejo.files.atomic import write_text
from azulejo.files.png import Picture, write_png
from azulejo.files.spreadsheet import as_csv
from azulejo.geometry import quads, warp
from azulejo.geometry.lattice import Array
from azulejo.geometry.registration import Field, displace
from azulejo.geometry.square import GROUPS, move, needs_square, undoing
from azulejo.walls import designs
from azulejo.walls.elevation import Elevation
from azulejo.walls.vote import vote
from azulejo.walls.voters import Voter
from azulejo.walls.wall import Cell, Wall

# The lost shares of a tile from which it is damaged, and missing.
DAMAGED, MISSING = 0.1, 0.5
_COPIES, _VOTE_SIDE, _LARGEST_SIDE = 12, 128, 1024
# A design that is this like its mirror image needs no tiles of the other hand.
_MIRRORED = 0.8


@dataclass(frozen=True)
class Item:
    missing: int
    damaged: int
    # The tiles of the design on this wall that show it, and the vote among the best. None if no design is known.
    copies: int = 0
    picture: Picture | None = None


def workshop_order(
    colours: Field, wall: Wall, scale: Array, elevation: Elevation, voters: dict[int, list[Voter]]
) -> list[Item]:
    """The designs with the most losses first. A mirror image counts apart, as no tile can be laid face down."""
    lost_shares = elevation.cells(elevation.lost).mean(axis=(1, 2))
    touched = set(map(tuple, elevation.places[lost_shares > 0.02].tolist()))
    sound = {cell.place: cell for cell in wall.cells if cell.is_pattern and cell.place not in touched}
    members = defaultdict(list)
    for cell in sorted(sound.values(), key=lambda cell: -cell.merit):
        members[cell.match.design].append(cell)
    wanted = {
        int(cell): _elected(voters.get(int(cell), []), elevation, sound)
        for cell in np.flatnonzero(lost_shares >= DAMAGED)
    }
    pictures = {one[0]: _clean(colours, members[one[0]][:_COPIES], wall, scale) for one in set(wanted.values()) if one}
    handed = {design: _is_handed(picture) for design, picture in pictures.items()}
    counts: dict[tuple[int, bool] | None, Counter[bool]] = defaultdict(Counter)
    for number, one in wanted.items():
        counts[one and (one[0], one[1] and handed[one[0]])][lost_shares[number] >= MISSING] += 1
    items = [
        Item(own[True], own[False], len(members[one[0]]), move(pictures[one[0]], "flip_h" if one[1] else "identity"))
        if one
        else Item(own[True], own[False])
        for one, own in counts.items()
    ]
    return sorted(items, key=lambda item: (item.picture is None, -item.missing, -item.damaged))


def _elected(voters: list[Voter], elevation: Elevation, sound: dict[tuple[int, int], Cell]) -> tuple[int, bool] | None:
    """The design that most of a lost cell's voters show, and whether they show it mirrored."""
    ballots: dict[tuple[int, bool], float] = defaultdict(float)
    for voter in voters:
        if cell := sound.get(tuple(elevation.places[voter.source].tolist())):
            ballots[cell.match.design, _mirrors(voter.move) != _mirrors(cell.match.move)] += voter.weight
    enough = sum(ballots.values()) > 0.3 * sum(voter.weight for voter in voters)
    return max(ballots, key=ballots.__getitem__) if enough else None


def _mirrors(name: str) -> bool:
    return name not in GROUPS["c4"]


def _is_handed(picture: Picture) -> bool:
    strokes = designs.strokes_of(designs.lab_of(picture))
    mirrored = np.array([move(strokes, name) for name in GROUPS["d4"] if _mirrors(name)])
    return bool((designs.units(mirrored) @ designs.units(strokes[None])[0]).max() < _MIRRORED)


def _clean(colours: Field, cells: list[Cell], wall: Wall, scale: Array) -> Picture:
    """The vote among these copies, at the resolution of the largest and in the tile's own proportions."""
    side = min(_LARGEST_SIDE, round(max(quads.sides(cell.outline * scale).max() for cell in cells)))
    copies = np.array(
        [move(warp.rectify(colours, cell.outline * scale, (side, side)), undoing(cell.match.move)) for cell in cells]
    )
    small = np.array([cv2.resize(copy, (_VOTE_SIDE,) * 2, interpolation=cv2.INTER_AREA) for copy in copies])
    trust = np.ones(small.shape[:3], np.float32)
    result, clean = vote(small, trust, small[0], 0 * trust[0], _VOTE_SIDE), np.zeros_like(copies[0])
    shares = np.where(result.shown, result.shares, np.float32(1 / len(cells)))
    for copy, flow, share, gain in zip(copies, result.flows, shares, result.gains, strict=True):
        laid = displace(copy, cv2.resize(flow, (side, side)) * np.float32(side / _VOTE_SIDE))
        clean += laid * gain * cv2.resize(share, (side, side))[..., None]
    ratio = wall.cell_ratio if wall.cell_ratio >= 1 else 1 / wall.cell_ratio
    wide = (wall.cell_ratio >= 1) != needs_square(cells[0].match.move)
    size = (side, round(side / ratio)) if wide else (round(side / ratio), side)
    return warp.resize(np.rint(clean).clip(0, 255).astype(np.uint8), size)


def write_order(order: list[Item], table: Path, stem: str) -> list[dict[str, str]]:
    """The table, whose lines it returns, and beside it each design's picture, whose name starts with `stem`."""
    lines = []
    for number, item in enumerate(order, 1):
        line = {"design": "unknown", "missing": item.missing, "damaged": item.damaged, "copies": "", "picture": ""}
        if item.picture is not None:
            line |= {"design": number, "copies": item.copies, "picture": f"{stem}{number}.png"}
            write_png(
                table.with_name(f"{stem}{number}.png"), item.picture, {"picture": digest.of_picture(item.picture)}
            )
        lines.append({column: str(cell) for column, cell in line.items()})
    write_text(table, as_csv(list(lines[0]), (list(line.values()) for line in lines)))
    return lines
