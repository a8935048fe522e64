"""Write the report, and clear away the experiments that are no longer current."""

from azulejo.files.atomic import read_json
from azulejo.files.manifest import withdraw
from azulejo.files.paths import manifest_folder
from azulejo.files.tables import read_parquet
from azulejo.report import page, study_figures
from azulejo.report.style import Look
from azulejo.steps.reading import style_space
from azulejo.steps.work import Done, Work

_TABLES = ("tiles", "metrics", "csci", "summary", "comparisons", "claims", "ranking", "real_values")
_EXPERIMENT_RULES = ("noise_results", "protocol_results", "motifs_results", "domains_results", "ratings")


def run(work: Work) -> Done:
    space = style_space(work)
    look, files = Look.of(work.settings, space.id), []
    for data in work.data("training"):
        losses = work.verified(data["losses"])
        files += look.save(study_figures.loss_curve(read_json(losses)["losses"]), losses.with_suffix(""))
    curves = [file.relative_to(work.results).with_suffix("").as_posix() for file in files[::2]]
    tables = {name: read_parquet(work.verified(f"{name}.parquet")) for name in _TABLES}
    study = page.Study(
        tables, work.settings, look, vars(space), work.data("sections"), work.data("restorations"), curves
    )
    files += page.write_report(study, work.results)
    _clear_outdated(work, {file.name for file in files})
    return files, {}


def _clear_outdated(work: Work, written: set[str]) -> None:
    for rule in _EXPERIMENT_RULES:
        if f"{rule}/study" not in work.needs["sections"]:
            withdraw(work.results, manifest_folder(rule))
    for table in (work.results / "report/tables").iterdir():
        if table.name not in written:
            table.unlink()
