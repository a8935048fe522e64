"""Write the table with a row per image."""

from pathlib import Path

from azulejo.files.tables import write_parquet
from azulejo.metrics.space import load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import RealTiles, Scoring, image_features, score


def run(
    settings: Scoring,
    work: Workspace,
    real: RealTiles,
    space: Path,
    measures: list[Path],
    features: list[Path],
    metrics: Path,
) -> Done:
    images, _ = image_features(settings, measures, features)
    return Done([write_parquet(metrics, score(settings, images, real.read(), load_space(space)))])


STEP = Step("distances", run, Scoring)
