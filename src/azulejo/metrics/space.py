"""The style space: how texture, colour and semantic distances add up, as fitted on real tiles."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json

Array = NDArray[np.float64]
PARTS = ("texture", "color", "semantic")
MIN_DESIGNS = 5
FORMAT_VERSION = 1
# Medians are taken over the pairs of this many tiles at most, so that fitting stays linear.
_PAIRED_TILES = 1000
_CHUNK = 256


@dataclass(frozen=True)
class Space:
    encoder: str
    # What the encoder's weights are, wherever they lie.
    encoder_identity: str
    size: int
    designs: int
    texture_mean: list[float]
    texture_deviation: list[float]
    medians: list[float]
    weights: list[float]
    tau: float
    # "real tiles", "ratings" or "simulated ratings".
    fitted_on: str = "real tiles"

    @property
    def id(self) -> str:
        return digest.of_data(asdict(self) | {"encoder": None})

    @property
    def usable(self) -> bool:
        return self.designs >= MIN_DESIGNS and self.tau > 0

    def vectors(self, table: pd.DataFrame) -> list[Array]:
        texture, color, semantic = (np.stack(table[part].to_list()).astype(float) for part in PARTS)
        return [(texture - self.texture_mean) / self.texture_deviation, color, semantic]

    def parts(self, first: pd.DataFrame, second: pd.DataFrame) -> Iterator[Array]:
        """The three distances as (row of first, row of second, part), a few rows of `first` at a time."""
        others = self.vectors(second)
        for start in range(0, len(first), _CHUNK):
            ones = self.vectors(first.iloc[start : start + _CHUNK])
            yield np.dstack([euclidean(one, other) for one, other in zip(ones, others, strict=True)])

    def style(self, parts: Array) -> Array:
        """StyleDist from the three distances in the last axis; NaN if there were too few designs to fit."""
        if not self.usable:
            return np.full(parts.shape[:-1], np.nan)
        return np.asarray(parts @ (np.array(self.weights) / self.medians))

    def save(self, path: Path) -> Path:
        return write_json(path, {"format": FORMAT_VERSION, "id": self.id, **asdict(self)})


def load_space(path: Path) -> Space:
    try:
        stored = read_json(path)
        if stored.pop("format") > FORMAT_VERSION:
            raise InputError(f"{path} is from a later azulejo; upgrade to read it")
        del stored["id"]
        return Space(**stored)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a style space ({error}); give a style_space.json from a results folder"
        ) from None


def fit_space(tiles: pd.DataFrame, weights: Sequence[float], encoder: str, encoder_identity: str, size: int) -> Space:
    """Each design counts once, and pairs within a design are left out."""
    shares = design_shares(tiles)
    texture = np.stack(tiles["texture"].to_list())
    mean = shares @ texture
    deviation = np.sqrt(shares @ (texture - mean) ** 2)
    deviation[deviation < 1e-9] = 1
    designs, normalised = tiles["design"].nunique(), [weight / sum(weights) for weight in weights]
    space = Space(encoder, encoder_identity, size, designs, _kept(mean), _kept(deviation), [0, 0, 0], normalised, 0)
    if designs < MIN_DESIGNS:
        return space
    pairs, pair_shares = real_pairs(space, tiles)
    medians = np.array([weighted_median(part, pair_shares) for part in pairs.T])
    if medians.min() < 1e-6:
        return space
    return replace(
        space, medians=_kept(medians), tau=_kept([weighted_median(pairs / medians @ normalised, pair_shares)])[0]
    )


def real_pairs(space: Space, tiles: pd.DataFrame) -> tuple[Array, Array]:
    """The three distances of each pair of tiles of different designs, and the weight of each pair."""
    ranks = tiles.assign(copy=tiles.groupby("design").cumcount(), order=tiles["design"].map(digest.of_data))
    chosen = ranks.sort_values(["copy", "order"]).head(_PAIRED_TILES)
    designs, shares = pd.factorize(chosen["design"])[0], design_shares(chosen)
    different = np.less.outer(designs, designs)
    return np.concatenate(list(space.parts(chosen, chosen)))[different], np.outer(shares, shares)[different]


def design_shares(tiles: pd.DataFrame) -> Array:
    """Weights that sum to 1, the same total for each design."""
    copies = tiles.groupby("design")["design"].transform("size").to_numpy(float)
    return np.asarray(1 / copies / (1 / copies).sum())


def weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    passed = np.cumsum(weights[order]) / weights.sum()
    return float(values[order][np.searchsorted(passed, [0.5 - 1e-9, 0.5 + 1e-9])].mean())


def typical(tiles: pd.DataFrame, column: str) -> float:
    """A measure's median over real tiles, each design counting once."""
    known = tiles[np.isfinite(tiles[column])]
    return weighted_median(known[column].to_numpy(), design_shares(known)) if len(known) else float("nan")


def euclidean(first: Array, second: Array) -> Array:
    """From each row of `first` to each row of `second`."""
    squares = np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.where(squares > 1e-11, squares, 0)))


def _kept(values: Sequence[float] | Array) -> list[float]:
    return [float(f"{value:.8g}") for value in values]
