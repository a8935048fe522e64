"""Write the report."""

from pathlib import Path

import pandas as pd

from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.files.manifest import read_manifest
from azulejo.files.tables import read_parquet
from azulejo.metrics.catalog import include_own
from azulejo.metrics.space import load_space
from azulejo.metrics.summary import marked
from azulejo.report import page
from azulejo.report.style import Look
from azulejo.steps.contract import Done
from azulejo.steps.settings.scoring import Reporting


def run(
    settings: Reporting,
    tables: list[Path],
    space: Path,
    validations: list[Path],
    leaks: Path,
    restorations: list[Path],
    sections: list[Path],
    results: Path,
) -> Done:
    include_own(settings.measures)
    fitted = load_space(space)
    look = Look.of(settings.methods, settings.labels, fitted.id, settings.tiles)
    named = {path.stem: read_parquet(path) for path in tables}
    study = page.Study(
        named,
        marked(named["metrics"]).reset_index(drop=True),
        settings.model_dump(),
        look,
        vars(fitted),
        [read_manifest(path).data for path in sections],
        [read_manifest(path).data for path in restorations],
        [read_manifest(path).data for path in validations],
        read_manifest(leaks).data["near_matches"],
        _unserved(named["tiles"], {*named["metrics"]["reference"], *settings.tiles}),
    )
    return Done(page.write_report(study, results))


def _unserved(tiles: pd.DataFrame, references: set[str]) -> dict[str, str]:
    rows = tiles[tiles["id"].isin(references)].to_dict("records")
    return {row["id"]: why for row in rows if (why := why_not_served(row["group"], (row["width"], row["height"])))}
