"""The tables that earlier jobs wrote, as later steps use them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict

from azulejo.errors import InputError
from azulejo.files.tables import read_parquet, write_both
from azulejo.metrics.distances import CELL, add_distances
from azulejo.metrics.space import Space
from azulejo.strict import Strict

_FIRST = ["image", "task", "method", "reference", "strength", "prompt", "seed", "valid"]
_CONTROLS = ["copy", "autoencoded", "mirrored"]
_WHOLE_NUMBERS = ["seed", "first_timestep", "steps_run", "shrunk_steps"]


class Summarising(Strict):
    """The settings of any step that names methods, measures and tiles."""

    # The backbone's and the encoder's names and the study's caveats, for every table and figure.
    labels: dict[str, str]
    # The config's methods, in the order of every figure.
    methods: list[dict[str, Any]]
    # The user's own measures.
    measures: list[dict[str, Any]]
    # The references' labels.
    tiles: dict[str, str]


class Scoring(Summarising):
    # Each LoRA's training tiles.
    trained_on: dict[str, list[str]]


class RealTiles(BaseModel):
    """The three tables of the real tiles. A rule's inputs can stand for it."""

    model_config = ConfigDict(from_attributes=True)

    collection: Path
    tile_measures: Path
    tile_features: Path

    def read(self) -> pd.DataFrame:
        """The tiles in use with their features, indexed by id."""
        sheet = read_parquet(self.collection).set_index("id")
        features = _joined([self.tile_measures], [self.tile_features]).set_index("id")
        return features.join(sheet[["design", "domain", "motif", "role", "credit", "license", "source"]])


def image_features(
    settings: Summarising, measures: Sequence[Path], features: Sequence[Path]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per image, in the order of the config's methods: those at the study's size, and those at twice that."""
    images = _joined(measures, features)
    is_doubled = images.pop("doubled").notna() if "doubled" in images else pd.Series(False, images.index)
    return _in_order(images[~is_doubled], settings), _in_order(images[is_doubled], settings)


def _in_order(images: pd.DataFrame, settings: Summarising) -> pd.DataFrame:
    images = images.reindex(columns=list(dict.fromkeys([*_FIRST, *images.columns, *_WHOLE_NUMBERS])))
    # Two templates can come to one prompt, and so to the same images twice.
    images = images[images["seed"].isna() | ~images.duplicated([*CELL, "run", "seed", "joined"])]
    images = images.astype({"strength": float, **dict.fromkeys(_WHOLE_NUMBERS, "Int64")})
    names = [*(method["name"] for method in settings.methods), *sorted(set(images["method"]) - set(_CONTROLS))]
    rank = {name: at for at, name in enumerate(dict.fromkeys([*names, *_CONTROLS]))}
    order = ["task", "method", "reference", "strength", "template", "run", "seed", "image"]
    return images.sort_values(
        order, key=lambda column: column.map(rank) if column.name == "method" else column, ignore_index=True
    )


def score(settings: Scoring, images: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    return add_distances(images, tiles, space, settings.trained_on).assign(**settings.labels)


def write_tables(folder: Path, labels: Mapping[str, str], space: Space, **tables: pd.DataFrame) -> list[Path]:
    """Each as Parquet and CSV, naming the backbone, the encoder and the style space behind it."""
    stamp = {**labels, "space": space.id}
    return [path for name, table in tables.items() for path in write_both(folder / name, table.assign(**stamp))]


def _joined(measures: Sequence[Path], features: Sequence[Path]) -> pd.DataFrame:
    tables = [[table for table in map(read_parquet, paths) if len(table)] for paths in (measures, features)]
    if not all(tables):
        raise InputError(
            "there is no image to score: a symmetric UNet draws only for square references with central or diagonal"
            " symmetry; mark such a reference, or add another method"
        )
    measured, embedded = (pd.concat(parts, ignore_index=True) for parts in tables)
    return measured.merge(embedded.drop_duplicates("picture"), "left", "picture")
