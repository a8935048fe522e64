"""What differs between two runs, in words."""

from collections.abc import Iterator
from typing import Any

from azulejo.comparison.run import Run
from azulejo.study.explanation import config_changes

_NAMED = 5
_CELLS = {
    "role": "another role",
    "photo_hash": "another photo",
    "corners": "other corners",
    "caption": "another caption",
}
# The steps that decide a picture.
_STEPS = ("align_reference", "align_tiles", "train_lora", "train_network", "generate")


def changes(a: Run, b: Run) -> list[str]:
    found = [*_tiles(a, b), *(f"Config: {words}." for words in config_changes(*_settings(a.config, b.config)))]
    for kind, words in (("models", "The weights of"), ("code", "The code of")):
        before, after = a.provenance[kind], b.provenance[kind]
        differing = [name for name in before.keys() & after.keys() if before[name] != after[name]]
        found += [f"{words} {name} changed." for name in sorted(differing) if kind == "models" or name in _STEPS]
    return found or ["Nothing: both have the same tiles, settings and models."]


def listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)


def _tiles(a: Run, b: Run) -> Iterator[str]:
    for own, other, where in ((b, a, "only in B"), (a, b, "only in A")):
        for role, tiles in own.tiles[~own.tiles.index.isin(other.tiles.index)].groupby("role"):
            yield f"Tiles with the role '{role}' {where}: {len(tiles)} ({listed(list(tiles.index))})."
    shared = a.tiles.index.intersection(b.tiles.index)
    for cell, words in _CELLS.items():
        if edited := list(shared[a.tiles.loc[shared, cell] != b.tiles.loc[shared, cell]]):
            yield f"Tiles with {words} in B: {len(edited)} ({listed(edited)})."


def _settings(*configs: dict[str, Any]) -> list[Any]:
    """Without what bears on no picture, and without the keys that only a later release has."""
    keys = configs[0].keys() & configs[1].keys() - {"results", "annotations", "cluster", "pocket", "compute"}
    return [
        _without_unset({key: own[key] for key in own if key in keys})
        | {"half_precision": own["compute"]["half_precision"]}
        for own in configs
    ]


def _without_unset(value: Any) -> Any:
    return (
        {key: _without_unset(own) for key, own in value.items() if own is not None}
        if isinstance(value, dict)
        else value
    )
