"""CSCI, means, comparisons, the study's claims and the ranking's sensitivity."""

import pandas as pd

from azulejo.files.tables import read_parquet
from azulejo.metrics.cautions import cautions
from azulejo.metrics.claims import judge_claims
from azulejo.metrics.csci import csci_table, real_controls
from azulejo.metrics.distances import nearest
from azulejo.metrics.ranking import ranking
from azulejo.metrics.space import typical
from azulejo.metrics.summary import compare, summarise
from azulejo.steps.reading import real_tiles, style_space, write_tables
from azulejo.steps.work import Done, Work

_OWN = ["sym", "sym_tolerant", "seam_mse", "seam_cross", "seam_ratio", "detail", "nearest_train"]


def run(work: Work) -> Done:
    metrics, tiles, space = read_parquet(work.verified("metrics.parquet")), real_tiles(work), style_space(work)
    methods = {method["name"]: method for method in work.settings["methods"]}
    contenders = metrics[metrics["method"].isin(methods)]
    sets = csci_table(metrics, space).assign(cautions=cautions(metrics, tiles, space))
    comparisons = compare(contenders, space.tau)
    tiles = tiles.join(nearest(space, tiles[tiles["role"] != "train"], tiles[tiles["role"] == "train"]))
    real = tiles.loc[tiles["role"] == "reference", _OWN].rename_axis("reference").reset_index()
    real.loc[len(real)] = ["", *(typical(tiles, column) for column in _OWN)]
    tables = {
        "csci": pd.concat([sets, real_controls(metrics, tiles, space)], ignore_index=True).fillna({"cautions": ""}),
        "summary": summarise(metrics, space.tau),
        "comparisons": comparisons,
        "claims": judge_claims(comparisons, methods),
        "ranking": ranking(contenders, tiles, space),
        "real_values": real,
    }
    return write_tables(work, work.results, space, **tables), {"space": space.id}
