"""Draw the study's Figures 3 and 4, and the ranking's sensitivity."""

from pathlib import Path

from azulejo.files.tables import read_parquet
from azulejo.metrics.space import load_space
from azulejo.report import study_figures
from azulejo.report.style import Look
from azulejo.steps.contract import Done
from azulejo.steps.settings.scoring import Summarising


def run(
    settings: Summarising, csci: Path, summary: Path, real_values: Path, ranking: Path, space: Path, folder: Path
) -> Done:
    sets, means, real, ranks = map(read_parquet, (csci, summary, real_values, ranking))
    look = Look.of(settings.methods, settings.labels, load_space(space).id)
    files = [
        *look.save(study_figures.csci_bars(means, sets, look), folder / "figure3_csci"),
        *look.save(study_figures.measure_panels(means, real, "img2img", look), folder / "figure4_metrics"),
        *look.save(study_figures.measure_panels(means, real, "text2img", look), folder / "text2img_metrics"),
        *look.save(study_figures.ranking_panels(ranks, look), folder / "ranking"),
    ]
    return Done(files)
