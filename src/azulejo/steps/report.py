"""Write the report."""

from pathlib import Path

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
    )
    return Done(page.write_report(study, results))
