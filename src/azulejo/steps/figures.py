"""Draw the study's Figures 3 and 4, and the ranking's sensitivity."""

from azulejo.files.tables import read_parquet
from azulejo.report import study_figures
from azulejo.report.style import Look
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    csci, summary, real, ranking = (
        read_parquet(work.verified(f"{name}.parquet")) for name in ("csci", "summary", "real_values", "ranking")
    )
    look, folder = Look.of(work.settings, work.data("tables")[0]["space"]), work.results / "figures"
    files = [
        *look.save(study_figures.csci_bars(summary, csci, look), folder / "figure3_csci"),
        *look.save(study_figures.measure_panels(summary, real, "img2img", look), folder / "figure4_metrics"),
        *look.save(study_figures.measure_panels(summary, real, "text2img", look), folder / "text2img_metrics"),
        *look.save(study_figures.ranking_panels(ranking, look), folder / "ranking"),
    ]
    return files, {}
