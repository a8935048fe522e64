"""End the run if a held-out tile looks like one that is or was trained on, and list the near matches."""

from pathlib import Path

from azulejo.collection.fingerprints import recognised
from azulejo.collection.leaks import lookalikes
from azulejo.errors import InputError
from azulejo.files.png import read_png
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.tile import read_tiles
from azulejo.strict import Strict


class LeakCheck(Strict):
    # Pairs of designs that the user says do differ.
    distinct: tuple[tuple[str, str], ...]
    # Each tile's side of the split, and its design.
    sides: dict[str, tuple[str, str]]
    # For each pinned LoRA or network, the fingerprints of its training tiles, by the ids that they had then.
    pinned: dict[str, dict[str, str]]


def run(settings: LeakCheck, work: Workspace, tiles: list[Path]) -> Done:
    usable = {name: work.results / tile.image for name, tile in read_tiles(tiles).items() if not tile.set_aside}
    sides = {name: settings.sides[name] for name in usable}
    found = lookalikes(sides, lambda name: read_png(usable[name]), settings.distinct)
    leaks, distinct = [pair.message for pair in found if pair.is_leak], set(map(frozenset, settings.distinct))
    for weights, fingerprints in settings.pinned.items():
        held_out = ((name, read_png(usable[name])) for name, (side, _) in sides.items() if side == "test")
        for name, seen in recognised(held_out, fingerprints):
            design, seen_design = sides[name][1], sides.get(seen, ("", seen))[1]
            if design == seen_design or frozenset([design, seen_design]) not in distinct:
                leaks.append(
                    f"held-out tile '{name}' looks like '{seen}', which the pinned {weights} was trained on; change its"
                    f" role, unpin, or add {[design, seen_design]} to distinct_designs if they do differ"
                )
    if leaks:
        raise InputError("\n".join(leaks))
    print(f"No leak among {len(usable)} tiles, and {len(found)} near matches")
    for pair in found:
        print(pair.message)
    return Done([], {"near_matches": [vars(pair) for pair in found]})


STEP = Step("leak_check", run, LeakCheck, when_outdated="are removed")
