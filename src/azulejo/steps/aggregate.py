"""CSCI, means, comparisons, the study's claims and the ranking's sensitivity."""

from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files.tables import read_parquet
from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.cautions import cautions
from azulejo.metrics.claims import judge_claims
from azulejo.metrics.csci import csci_table, real_controls
from azulejo.metrics.distances import nearest
from azulejo.metrics.ranking import ranking
from azulejo.metrics.space import Space, load_space, typical
from azulejo.metrics.summary import compare, summarise
from azulejo.steps.contract import Done
from azulejo.steps.reading import RealTiles, write_tables
from azulejo.steps.settings.scoring import Summarising

# The measures that a real tile has too.
_OWN = [*(name for name, entry in MEASURES.items() if entry.of and not entry.needs_reference), "nearest_train"]


def run(settings: Summarising, real: RealTiles, space: Path, metrics: Path, folder: Path) -> Done:
    fitted = load_space(space)
    tables = _tables(read_parquet(metrics), real.read(), fitted, {one["name"]: one for one in settings.methods})
    return Done(write_tables(folder, settings.labels, fitted, **tables))


def _tables(
    metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space, methods: dict[str, dict[str, Any]]
) -> dict[str, pd.DataFrame]:
    contenders = metrics[metrics["method"].isin(methods)]
    sets = csci_table(metrics, space).assign(cautions=cautions(metrics, tiles, space))
    comparisons = compare(contenders, space.tau)
    tiles = tiles.join(nearest(space, tiles[tiles["role"] != "train"], tiles[tiles["role"] == "train"]))
    real = tiles.loc[tiles["role"] == "reference", _OWN].rename_axis("reference").reset_index()
    real.loc[len(real)] = ["", *(typical(tiles, column) for column in _OWN)]
    return {
        "csci": pd.concat([sets, real_controls(metrics, tiles, space)], ignore_index=True).fillna({"cautions": ""}),
        "summary": summarise(metrics, space.tau),
        "comparisons": comparisons,
        "claims": judge_claims(comparisons, methods),
        "ranking": ranking(contenders, tiles, space),
        "real_values": real,
    }
