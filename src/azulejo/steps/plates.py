"""Lay out a plate for each task."""

from pathlib import Path

from azulejo.files.tables import read_parquet
from azulejo.metrics.space import load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import Summarising


class Illustrating(Summarising):
    # The references on the plates, each with the seed that the user chose, if any.
    plates: dict[str, int | None]


def run(settings: Illustrating, work: Workspace, tiles: Path, metrics: Path, space: Path) -> Done:
    from azulejo.report.plates import plate
    from azulejo.report.style import Look, save_figure

    images, collection, files = read_parquet(metrics), read_parquet(tiles).set_index("id"), []
    look = Look.of(settings.methods, settings.labels, load_space(space).id, settings.tiles)
    for task in images.loc[images["seed"].notna(), "task"].unique():
        drawn = plate(images, collection, task, settings.plates, work.results, look)
        files += save_figure(drawn, work.results / f"figures/plate_{task}", dpi=300)
    return Done(files)


STEP = Step("plates", run, Illustrating, seconds_per_unit=3)
