"""The square, centrally symmetric and distinct pictures of a folder of cropped tiles, split for a benchmark.

python benchmarks/web_tiles.py FOLDER OUT.csv     writes a sheet of split 3 for a study
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from azulejo.collection.leaks import lookalikes
from azulejo.errors import InputError
from azulejo.files.atomic import write_text
from azulejo.files.folders import photos_in
from azulejo.files.photos import read_photo
from azulejo.files.png import Picture
from azulejo.files.spreadsheet import as_csv
from azulejo.geometry import tolerant
from azulejo.geometry.square import class_of
from azulejo.geometry.warp import resize
from azulejo.metrics.copies import nearest_copies

SIDE, TRAINING, HELD_OUT = 256, 200, 60
_SPARE = 20
_SQUARE_WITHIN = 0.05
# Well under the copy check's 0.8.
_DISTINCT_BELOW = 0.7


@dataclass(frozen=True)
class WebTile:
    path: Path
    picture: Picture
    group: str


def designs_in(folder: Path) -> list[WebTile]:
    central = []
    for path in sorted(photos_in(folder)):
        try:
            photo = read_photo(path)
        except InputError:
            continue
        if abs(photo.shape[0] / photo.shape[1] - 1) <= _SQUARE_WITHIN:
            picture = resize(photo, (SIDE, SIDE))
            if class_of(group := tolerant.settle(tolerant.move_scores(picture))) == "central":
                central.append(WebTile(path, picture, group))
    small = [resize(tile.picture, (64, 64)) for tile in central]
    kept = [0]
    for at in range(1, len(central)):
        if nearest_copies([small[at]], [small[other] for other in kept])[0][0] < _DISTINCT_BELOW:
            kept.append(at)
    return [central[at] for at in kept]


def split(designs: list[WebTile], number: int) -> tuple[list[WebTile], list[WebTile]]:
    """The training designs and the held-out ones. Splits 0 to 3 hold out different designs."""
    shuffled = [designs[at] for at in np.random.default_rng(0).permutation(len(designs))]
    held_out = shuffled[number * HELD_OUT : (number + 1) * HELD_OUT]
    others = shuffled[max(2, number + 1) * HELD_OUT :]
    others = [others[at] for at in np.random.default_rng(number).permutation(len(others))]
    training, spare = others[:TRAINING], others[TRAINING:][:_SPARE]
    return training, _without_leaks(held_out + spare, training)[:HELD_OUT]


def _without_leaks(held_out: list[WebTile], training: list[WebTile]) -> list[WebTile]:
    """Without those that a study's leak check would take for a training tile."""
    pictures = {tile.path.name: tile.picture for tile in training + held_out}
    sides = {name: ("train" if at < len(training) else "test", name) for at, name in enumerate(pictures)}
    leaks = [pair for pair in lookalikes(sides, pictures.__getitem__) if pair.is_leak]
    leaking = {name for pair in leaks for name in (pair.first, pair.second)}
    return [tile for tile in held_out if tile.path.name not in leaking]


def write_sheet(folder: Path, path: Path) -> None:
    training, held_out = split(designs_in(folder), 3)
    roles = ["train"] * len(training) + ["reference"] * 3 + ["test"] * (len(held_out) - 3)
    tiles = zip(training + held_out, roles, strict=True)
    rows = [[str(tile.path.resolve()), "whole", "central", role] for tile, role in tiles]
    write_text(path, as_csv(["image", "corners", "symmetry", "role"], rows))


if __name__ == "__main__":
    write_sheet(*map(Path, sys.argv[1:]))
