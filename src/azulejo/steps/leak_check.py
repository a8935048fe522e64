"""Fail the run if a training tile looks like a held-out one of another design."""

from azulejo.collection.duplicates import copies_between, leak_message
from azulejo.errors import InputError
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    roles = work.settings["roles"]
    usable = {name: tile["image"] for name, tile in sorted(work.tiles.items()) if not tile["set_aside"]}
    training, held_out = (
        [name for name in usable if (roles[name][0] == "train") == wanted] for wanted in (True, False)
    )
    distinct = {frozenset(pair) for pair in work.settings["distinct"]}
    leaks = {}
    for first, second, likeness in copies_between(training, held_out, lambda name: work.picture(usable[name])):
        designs = roles[first][1], roles[second][1]
        if frozenset(designs) not in distinct:
            leaks[first] = (
                f"{leak_message(first, second, designs[1], likeness)}, or add {list(designs)} to distinct_designs if"
                " they do differ"
            )
    if leaks:
        raise InputError("\n".join(leaks.values()))
    return [], {}
