"""Write the table with a row per image."""

from azulejo.files.tables import write_parquet
from azulejo.steps.reading import image_features, real_tiles, score, style_space
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    metrics = score(work, image_features(work), real_tiles(work), style_space(work))
    return [write_parquet(work.results / "metrics.parquet", metrics)], {}
