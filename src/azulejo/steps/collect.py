"""Join the sheet with what alignment found."""

from pathlib import Path

import pandas as pd

from azulejo.files.tables import read_parquet, write_parquet
from azulejo.geometry.laying import default_laying
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.ingest import as_cell
from azulejo.steps.tile import read_tiles
from azulejo.strict import Strict

_COLUMNS = ["confidence", "contradiction", "corners", "group", "image", "set_aside", "size"]


def run(settings: Strict, work: Workspace, annotations: Path, tiles: list[Path], collection: Path) -> Done:
    aligned = read_tiles(tiles)
    found = pd.DataFrame(map(vars, aligned.values()), list(aligned), _COLUMNS)
    found[["width", "height"]] = found.pop("size").to_list()
    found["corners"] = found["corners"].map(as_cell)
    table = read_parquet(annotations).drop(columns="corners").join(found, on="id", suffixes=("_in_sheet", ""))
    table["role"] = table["role"].mask(table.pop("set_aside").ne(False), "review")
    table["laying"] = [
        row.laying or default_laying(str(row.group), row.width == row.height) if row.role != "review" else ""
        for row in table.itertuples()
    ]
    return Done([write_parquet(collection, table)])


STEP = Step("collect", run)
