"""Which images and held-out tiles two runs can fairly be compared on."""

from dataclasses import dataclass

import pandas as pd

from azulejo.collection.duplicates import copies_between
from azulejo.collection.row import HELD_OUT
from azulejo.comparison.changes import listed
from azulejo.comparison.run import Run
from azulejo.errors import InputError

KEY = ["task", "method", "reference", "strength", "template", "run", "seed"]


@dataclass(frozen=True)
class Pairing:
    # A row per pair: its `KEY`, `prompt`, whether it `joined`, and the images `A` and `B`.
    pairs: pd.DataFrame
    # B's held-out tiles that neither run trained on, by id.
    tiles: pd.DataFrame
    left_out: list[str]


def pair(a: Run, b: Run) -> Pairing:
    held_out, notes = b.tiles[b.tiles["role"].isin(HELD_OUT)], []
    if seen := _seen(held_out, a, b):
        notes.append(
            f"Held-out tiles that either run trained on, or whose design it did: {len(seen)} ({listed(seen)})."
        )
    tiles = held_out.drop(seen)
    shared, outline = tiles.index.intersection(a.tiles.index), ["photo_hash", "corners"]
    same = shared[(a.tiles.loc[shared, outline] == tiles.loc[shared, outline]).all(axis=1)]
    first, second = (
        run.images[run.images["seed"].notna()].reindex(columns=[*KEY, "prompt", "joined", "image"]) for run in (a, b)
    )
    pairs = first.merge(second, on=KEY, suffixes=("_a", "")).rename(columns={"image_a": "A", "image": "B"})
    if moved := sorted(set(pairs["reference"]) - set(same) - set(seen)):
        notes.append(f"References with another photo or other corners: {listed(moved)}.")
    pairs = pairs[pairs["reference"].isin(same)].reset_index(drop=True)
    if pairs.empty:
        raise InputError(
            " ".join([f"{a.folder} and {b.folder} share no method, reference, strength, prompt and seed.", *notes])
        )
    for side, run in (("A", a), ("B", b)):
        if len(alone := run.images[~run.images["image"].isin(pairs[side])]):
            notes.append(
                f"Images of {side} with no partner: {len(alone)}, of {listed(list(alone['method'].unique()))}."
            )
    joined = pairs[["joined_a", "joined"]].eq(True).any(axis=1)
    return Pairing(pairs.assign(joined=joined)[[*KEY, "prompt", "joined", "A", "B"]], tiles, notes)


def _seen(held_out: pd.DataFrame, a: Run, b: Run) -> list[str]:
    """By name, and by look, as a tile may have another id in A. B's own training tiles passed its leak check."""
    named = pd.Series(False, held_out.index)
    for run in (a, b):
        named |= held_out.index.isin(run.trained_on["tiles"]) | held_out["design"].isin(run.trained_on["designs"])
    outlines = set(b.tiles.query("role == 'train'")[["photo_hash", "corners"]].itertuples(index=False))
    training = a.tiles.query("role == 'train'")
    others = training[[own not in outlines for own in training[["photo_hash", "corners"]].itertuples(index=False)]]
    owners = {f"A{image}": a for image in others["image"]} | {f"B{image}": b for image in held_out["image"]}
    ours, theirs = ([name for name in owners if name[0] == side] for side in "BA")
    alike = {name[1:] for name, *_ in copies_between(ours, theirs, lambda name: owners[name].picture(name[1:]))}
    designs = held_out.loc[named | held_out["image"].isin(alike), "design"]
    return list(held_out.index[held_out["design"].isin(designs)])
