"""Held-out tiles by motif, under a LoRA of signs and florals and one that saw more."""

from azulejo.metrics.summary import compare, summarise
from azulejo.report import experiment_figures, sections
from azulejo.report.style import Look
from azulejo.steps.reading import image_features, real_tiles, score, style_space, write_tables
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    tiles, space, folder = real_tiles(work), style_space(work), work.results / "experiments/motifs"
    metrics = score(work, image_features(work), tiles, space)
    metrics["motif"] = metrics["reference"].map(tiles["motif"])
    metrics["method"] = metrics["method"].map(work.settings["names"])
    metrics = metrics.sort_values("method", kind="stable")
    summary = summarise(metrics, space.tau, ["task", "motif"])
    comparisons = compare(metrics, space.tau, ["task", "motif"])
    look = Look.of(work.settings, space.id)
    files = write_tables(work, folder, space, metrics=metrics, motifs=summary, comparisons=comparisons)
    files += look.save(experiment_figures.motif_bars(summary, look), folder / "by_motif")
    return files, sections.motifs(summary, comparisons, metrics, tiles, work.settings["narrow"], work.settings["added"])
