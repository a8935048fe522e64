"""The noise study: how structure, seams and texture move with the strength."""

from azulejo.metrics.csci import csci_table
from azulejo.metrics.summary import summarise
from azulejo.report import experiment_figures, sections
from azulejo.report.style import Look
from azulejo.steps.reading import image_features, real_tiles, score, style_space, write_tables
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    tiles, space, folder = real_tiles(work), style_space(work), work.results / "experiments/noise"
    metrics = score(work, image_features(work), tiles, space)
    summary, look = summarise(metrics, space.tau), Look.of(work.settings, space.id)
    files = write_tables(work, folder, space, metrics=metrics, csci=csci_table(metrics, space), noise=summary)
    files += look.save(experiment_figures.noise_curves(summary, look), folder / "curves")
    files += look.save(experiment_figures.noise_trade_off(summary, look), folder / "trade_off")
    files += look.save(experiment_figures.noise_strip(metrics, tiles, work.results, look), folder / "strip")
    return files, sections.noise(summary, metrics)
