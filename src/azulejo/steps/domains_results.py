"""CSCI of each domain's LoRA against each domain's tiles, and a map of the style space."""

from azulejo.metrics.domains import domain_matrix, style_map
from azulejo.report import experiment_figures, sections
from azulejo.report.style import Look
from azulejo.steps.reading import image_features, real_tiles, style_space, write_tables
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    tiles, space, folder = real_tiles(work), style_space(work), work.results / "experiments/domains"
    images = image_features(work)
    images["trained_on"] = images["method"].map(work.settings["domains"])
    matrix, (points, kept) = domain_matrix(images, tiles, space), style_map(images[images["valid"]], tiles, space)
    look = Look.of(work.settings, space.id)
    files = write_tables(work, folder, space, domains=matrix, style_map=points)
    files += look.save(experiment_figures.domain_heatmap(matrix), folder / "matrix")
    files += look.save(experiment_figures.style_map(points, kept), folder / "map")
    return files, sections.domains(matrix, images)
