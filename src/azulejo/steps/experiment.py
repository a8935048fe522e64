"""Score an experiment's images, and hand them to its module for analysis."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from azulejo.files.modules import load_module
from azulejo.metrics.space import Space, load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import RealTiles, Scoring, image_features, score, write_tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from azulejo.report.style import Look


class Experimenting(Scoring):
    name: str
    # A digest of the experiment's module.
    code: str
    # Of the image sets that it scores.
    folders: list[str]
    # Its section of the config, what its plan found out, and the hashes of the files that it reads.
    section: dict[str, Any]
    details: dict[str, Any]
    sources: dict[str, str]


@dataclass
class Scored:
    """What an experiment's `analyse` works with."""

    name: str
    # A row per image: as in `metrics.parquet`, and with the feature vectors in place of the distances.
    metrics: pd.DataFrame
    images: pd.DataFrame
    # The real tiles with their features, indexed by id.
    tiles: pd.DataFrame
    space: Space
    look: "Look"
    labels: dict[str, str]
    # What its plan handed on.
    details: dict[str, Any]
    sources: dict[str, Path]
    results: Path
    files: list[Path] = field(default_factory=list)

    def save_tables(self, **tables: pd.DataFrame) -> None:
        """As `experiments/NAME/TABLE.parquet` and `.csv`."""
        self.files += write_tables(self.results / "experiments" / self.name, self.labels, self.space, **tables)

    def save_figures(self, **figures: "Figure") -> None:
        """As `experiments/NAME/FIGURE.pdf` and `.png`."""
        for stem, figure in figures.items():
            self.files += self.look.save(figure, self.results / "experiments" / self.name / stem)


def run(
    settings: Experimenting,
    work: Workspace,
    module: Path,
    sources: dict[str, Path],
    real: RealTiles,
    space: Path,
    measures: list[Path],
    features: list[Path],
) -> Done:
    from azulejo.metrics.catalog import include_own
    from azulejo.report.style import Look

    include_own(settings.measures)
    experiment, tiles, fitted = load_module(module), real.read(), load_space(space)
    images, _ = image_features(settings, measures, features)
    images = images[images["image"].str.rpartition("/")[0].isin(settings.folders)].reset_index(drop=True)
    scored = Scored(
        settings.name,
        score(settings, images, tiles, fitted),
        images,
        tiles,
        fitted,
        Look.of(settings.methods, settings.labels, fitted.id, settings.tiles),
        settings.labels,
        settings.details,
        sources,
        work.results,
    )
    section = experiment.analyse(scored, experiment.Settings(**settings.section))
    return Done(scored.files, section)


STEP = Step("experiment", run, Experimenting)
