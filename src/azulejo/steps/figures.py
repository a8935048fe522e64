"""Draw Figures 3 and 4, the style gap, the ranking's sensitivity and the user's own measures."""

from pathlib import Path

from azulejo.files.tables import read_parquet
from azulejo.metrics.space import load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import Summarising


def run(
    settings: Summarising,
    work: Workspace,
    csci: Path,
    style_gap: Path,
    summary: Path,
    real_values: Path,
    ranking: Path,
    space: Path,
) -> Done:
    from azulejo.metrics.catalog import include_own, shown_in
    from azulejo.report import study_figures
    from azulejo.report.gap_figure import gap_panels
    from azulejo.report.style import Look

    include_own(settings.measures)
    sets, gaps, means, real, ranks = map(read_parquet, (csci, style_gap, summary, real_values, ranking))
    look = Look.of(settings.methods, settings.labels, load_space(space).id, settings.tiles)
    figures = {
        "figure3_csci": study_figures.csci_bars(means, sets, look),
        "figure4_metrics": study_figures.measure_panels(means, real, "img2img", look),
        "text2img_metrics": study_figures.measure_panels(means, real, "text2img", look),
        "style_gap": gap_panels(gaps, look),
        "ranking": study_figures.ranking_panels(ranks, look),
    }
    if settings.measures:
        figures["own_measures"] = study_figures.own_panels(means, real, shown_in("own"), look)
    return Done(
        [file for stem, figure in figures.items() for file in look.save(figure, work.results / "figures" / stem)]
    )


STEP = Step("figures", run, Summarising, seconds_per_unit=3)
