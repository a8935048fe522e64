"""Write the report."""

from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.files.manifest import read_manifest
from azulejo.files.tables import read_parquet
from azulejo.metrics.space import load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.plates import Illustrating


class Reporting(Illustrating):
    loras: dict[str, dict[str, Any]]
    limits: list[str]
    # The references that only join the pool.
    joined: list[str]
    # The keys of the config that the methods paragraph describes.
    design: dict[str, Any]


def run(
    settings: Reporting,
    work: Workspace,
    tables: list[Path],
    space: Path,
    validations: list[Path],
    leaks: Path,
    restorations: list[Path],
    sections: list[Path],
) -> Done:
    from azulejo.metrics.catalog import include_own
    from azulejo.metrics.summary import marked
    from azulejo.report import page
    from azulejo.report.style import Look

    include_own(settings.measures)
    fitted = load_space(space)
    look = Look.of(settings.methods, settings.labels, fitted.id, settings.tiles)
    named = {path.stem: read_parquet(path) for path in tables}
    study = page.ReportContent(
        named,
        marked(named["metrics"]).reset_index(drop=True),
        settings.model_dump(),
        look,
        vars(fitted),
        [read_manifest(path).data for path in sections],
        [read_manifest(path).data for path in restorations],
        [read_manifest(path).data for path in validations],
        read_manifest(leaks).data["near_matches"],
        _unserved(named["tiles"], {*settings.tiles, *settings.joined}),
    )
    return Done(page.write_report(study, work.results))


STEP = Step("report", run, Reporting)


def _unserved(tiles: pd.DataFrame, references: set[str]) -> dict[str, str]:
    rows = tiles[tiles["id"].isin(references)].to_dict("records")
    return {row["id"]: why for row in rows if (why := why_not_served(row["group"], (row["width"], row["height"])))}
