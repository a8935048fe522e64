"""Lay out a plate for each task."""

from pathlib import Path

from azulejo.files.tables import read_parquet
from azulejo.metrics.space import load_space
from azulejo.report.plates import plate
from azulejo.report.style import Look, save_figure
from azulejo.steps.contract import Done
from azulejo.steps.settings.scoring import Illustrating


def run(settings: Illustrating, tiles: Path, metrics: Path, space: Path, results: Path) -> Done:
    images, collection, files = read_parquet(metrics), read_parquet(tiles).set_index("id"), []
    look = Look.of(settings.methods, settings.labels, load_space(space).id, settings.tiles)
    for task in images.loc[images["seed"].notna(), "task"].unique():
        drawn = plate(images, collection, task, settings.plates, results, look)
        files += save_figure(drawn, results / f"figures/plate_{task}", dpi=300)
    return Done(files)
