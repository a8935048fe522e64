"""Write the report."""

from pathlib import Path

from azulejo.files.atomic import read_json
from azulejo.files.manifest import read_manifest
from azulejo.files.tables import read_parquet
from azulejo.metrics.space import load_space
from azulejo.report import page, study_figures
from azulejo.report.style import Look
from azulejo.steps.contract import Done
from azulejo.steps.settings.scoring import Reporting


def run(
    settings: Reporting,
    tables: list[Path],
    space: Path,
    losses: list[Path],
    restorations: list[Path],
    sections: list[Path],
    results: Path,
) -> Done:
    fitted, files = load_space(space), []
    look = Look.of(settings.methods, settings.labels, fitted.id)
    for path in losses:
        files += look.save(study_figures.loss_curve(read_json(path)["losses"]), path.with_suffix(""))
    study = page.Study(
        {path.stem: read_parquet(path) for path in tables},
        settings.model_dump(),
        look,
        vars(fitted),
        [read_manifest(path).data for path in sections],
        [read_manifest(path).data for path in restorations],
        [path.relative_to(results).with_suffix("").as_posix() for path in losses],
    )
    return Done(files + page.write_report(study, results))
