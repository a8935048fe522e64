"""CSCI, the style gap, means, comparisons, the study's claims and the ranking's sensitivity."""

from pathlib import Path

import numpy as np
import pandas as pd

from azulejo.files.tables import read_parquet
from azulejo.metrics.distances import CELL, nearest
from azulejo.metrics.space import Space, load_space, typical
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import RealTiles, Summarising, image_features, write_tables

_DOUBLED_COLUMNS = [*CELL, "image", "seed", "run", "valid", "sym", "sym_tolerant", "seam_ratio"]


def run(
    settings: Summarising,
    work: Workspace,
    real: RealTiles,
    space: Path,
    metrics: Path,
    measures: list[Path],
    features: list[Path],
    copies: Path,
) -> Done:
    from azulejo.metrics import matched
    from azulejo.metrics.catalog import include_own
    from azulejo.metrics.claims import forced_measures, judge_claims
    from azulejo.metrics.comparisons import compare
    from azulejo.metrics.ranking import ranking
    from azulejo.metrics.summary import marked, summarise

    include_own(settings.measures)
    fitted, tiles, scores = load_space(space), real.read(), read_parquet(metrics)
    methods = {method["name"]: method for method in settings.methods}
    images, doubled = image_features(settings, measures, features)
    contenders = scores[scores["method"].isin(methods)]
    sets = matched.matches(images[images["method"].isin(methods)], tiles)
    comparisons = compare(contenders, fitted.tau, gaps=matched.gap_units(sets, fitted), forced=forced_measures(methods))
    doubled = doubled[_DOUBLED_COLUMNS]
    # These images are in no style space, so they have no CSCI.
    at_double_size = compare(doubled.assign(cluster_dist=np.nan, intra_dist=np.nan), fitted.tau)
    by_size = {fitted.size: comparisons, 2 * fitted.size: at_double_size}
    tables = {
        "csci": _csci(marked(scores), tiles, fitted, read_parquet(copies)),
        "style_gap": matched.gap_table(sets, tiles, fitted),
        "summary": summarise(scores, fitted.tau),
        "comparisons": comparisons,
        "claims": judge_claims(by_size, methods),
        "double_size": doubled,
        "ranking": ranking(contenders, tiles, fitted),
        "real_values": _real_values(tiles, fitted),
    }
    return Done(write_tables(work.results, settings.labels, fitted, **tables))


STEP = Step("aggregate", run, Summarising)


def _csci(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space, copies: pd.DataFrame) -> pd.DataFrame:
    from azulejo.metrics.cautions import cautions
    from azulejo.metrics.csci import csci_table, real_controls

    sets = csci_table(metrics, space).assign(cautions=cautions(metrics, tiles, space, copies))
    return pd.concat([sets, real_controls(metrics, tiles, space)], ignore_index=True).fillna({"cautions": ""})


def _real_values(tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    """The measures that a real tile has too: of each reference, and their median over all designs."""
    from azulejo.metrics.catalog import MEASURES

    tiles = tiles.join(nearest(space, tiles[tiles["role"] != "train"], tiles[tiles["role"] == "train"]))
    columns = [name for name, entry in MEASURES.items() if name in tiles and not entry.needs_reference]
    real = tiles.loc[tiles["role"] == "reference", columns].rename_axis("reference").reset_index()
    real.loc[len(real)] = ["", *(typical(tiles, column) for column in columns)]
    return real
