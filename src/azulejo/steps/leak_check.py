"""Fail the run if a training tile looks like a held-out one of another design."""

from pathlib import Path

from azulejo.collection.duplicates import copies_between, leak_message
from azulejo.errors import InputError
from azulejo.files.png import read_png
from azulejo.steps.contract import Done
from azulejo.steps.settings.sources import LeakCheck
from azulejo.steps.tile import read_tiles


def run(settings: LeakCheck, tiles: list[Path], results: Path) -> Done:
    roles = settings.roles
    usable = {name: results / tile.image for name, tile in sorted(read_tiles(tiles).items()) if not tile.set_aside}
    training, held_out = (
        [name for name in usable if (roles[name][0] == "train") == wanted] for wanted in (True, False)
    )
    distinct = {frozenset(pair) for pair in settings.distinct}
    leaks = {}
    for first, second, likeness in copies_between(training, held_out, lambda name: read_png(usable[name])):
        designs = roles[first][1], roles[second][1]
        if frozenset(designs) not in distinct:
            leaks[first] = (
                f"{leak_message(first, second, designs[1], likeness)}, or add {list(designs)} to distinct_designs if"
                " they do differ"
            )
    if leaks:
        raise InputError("\n".join(leaks.values()))
    return Done([])
