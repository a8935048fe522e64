"""Fail the run if a training tile looks like a held-out one of another design, and list the near matches."""

from pathlib import Path

from azulejo.collection.leaks import lookalikes
from azulejo.errors import InputError
from azulejo.files.png import read_png
from azulejo.steps.contract import Done
from azulejo.steps.settings.sources import LeakCheck
from azulejo.steps.tile import read_tiles


def run(settings: LeakCheck, tiles: list[Path], results: Path) -> Done:
    usable = {name: results / tile.image for name, tile in read_tiles(tiles).items() if not tile.set_aside}
    sides = {name: settings.sides[name] for name in usable}
    found = lookalikes(sides, lambda name: read_png(usable[name]), settings.distinct)
    if leaks := [one.message for one in found if one.is_leak]:
        raise InputError("\n".join(leaks))
    print(
        f"No leak among {len(usable)} tiles, and {len(found)} near matches", *(one.message for one in found), sep="\n"
    )
    return Done([], {"near_matches": [vars(one) for one in found]})
