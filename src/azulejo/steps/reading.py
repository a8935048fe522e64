"""The tables that earlier jobs wrote, as later steps use them."""

from pathlib import Path

import pandas as pd

from azulejo.files.tables import read_parquet, write_both
from azulejo.metrics.distances import CELL, add_distances
from azulejo.metrics.space import Space, load_space
from azulejo.steps.work import Work

SPACE = "style_space.json"
_FIRST = ["image", "task", "method", "reference", "strength", "prompt", "seed", "valid"]
_CONTROLS = ["copy", "autoencoded", "mirrored"]
_WHOLE_NUMBERS = ["seed", "first_timestep", "steps_run", "shrunk_steps"]


def real_tiles(work: Work) -> pd.DataFrame:
    """The tiles in use with their features, indexed by id."""
    (data,) = work.data("tile features")
    features = read_parquet(work.verified(data["table"])).set_index("id")
    sheet = read_parquet(work.verified("tiles.parquet")).set_index("id")
    return features.join(sheet[["image", "design", "domain", "motif", "role", "credit", "license", "source"]])


def style_space(work: Work) -> Space:
    return load_space(work.verified(SPACE))


def image_features(work: Work) -> pd.DataFrame:
    """Of the sets that the job names, if it names any; in the order of the config's methods."""
    tables = [read_parquet(work.verified(data["table"])) for data in work.data("features")]
    images = pd.concat([table for table in tables if len(table)], ignore_index=True)
    if "folders" in work.settings:
        images = images[images["image"].str.rpartition("/")[0].isin(work.settings["folders"])]
    images = images.reindex(columns=list(dict.fromkeys([*_FIRST, *images.columns, *_WHOLE_NUMBERS]))).drop(
        columns="stamp"
    )
    # Two templates can come to one prompt, and so to the same images twice.
    images = images[images["seed"].isna() | ~images.duplicated([*CELL, "run", "seed"])]
    images = images.astype({"strength": float, **dict.fromkeys(_WHOLE_NUMBERS, "Int64")})
    rank = {
        name: at
        for at, name in enumerate(
            dict.fromkeys(
                [
                    *(method["name"] for method in work.settings["methods"]),
                    *sorted(set(images["method"]) - set(_CONTROLS)),
                    *_CONTROLS,
                ]
            )
        )
    }
    order = ["task", "method", "reference", "strength", "template", "run", "seed", "image"]
    return images.sort_values(
        order, key=lambda column: column.map(rank) if column.name == "method" else column, ignore_index=True
    )


def score(work: Work, images: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    return add_distances(images, tiles, space, work.settings["trained_on"]).assign(**work.settings["labels"])


def write_tables(work: Work, folder: Path, space: Space, **tables: pd.DataFrame) -> list[Path]:
    """Each as Parquet and CSV, naming the backbone, the encoder and the style space behind it."""
    stamp = {**work.settings["labels"], "space": space.id}
    return [path for name, table in tables.items() for path in write_both(folder / name, table.assign(**stamp))]
