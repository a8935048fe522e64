"""Write the table with a row per image."""

from pathlib import Path

from azulejo.files.tables import write_parquet
from azulejo.metrics.space import load_space
from azulejo.steps.contract import Done
from azulejo.steps.reading import RealTiles, image_features, score
from azulejo.steps.settings.scoring import Scoring


def run(
    settings: Scoring, real: RealTiles, space: Path, measures: list[Path], features: list[Path], metrics: Path
) -> Done:
    images = image_features(settings, measures, features)
    return Done([write_parquet(metrics, score(settings, images, real.read(), load_space(space)))])
