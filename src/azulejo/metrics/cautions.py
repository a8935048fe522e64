"""Ways in which a set of samples can score well without deserving it."""

import pandas as pd

from azulejo.metrics.distances import CELL, nearest
from azulejo.metrics.space import Space, typical

_COPY = 0.05
_COLLAPSE = {"img2img": 0.02, "text2img": 0.25}
_BLUR = 0.5
_MEMORISED = 0.5


def cautions(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> list[str]:
    """For each set, in the order of the CSCI table: which of copy, collapse, blur and memorised apply."""
    unseen = tiles[tiles["role"] != "train"]
    innocent = typical(unseen.join(nearest(space, unseen, tiles[tiles["role"] == "train"])), "nearest_train")
    real_detail = typical(tiles, "detail")
    found = []
    for (task, _, reference, *_), samples in metrics.groupby(CELL, dropna=False, sort=False):
        valid = samples[samples["valid"]]
        expected_detail = tiles["detail"][reference] if task == "img2img" else real_detail
        signs = {
            "copy": (valid["style_dist"] < _COPY * space.tau).any(),
            "collapse": valid["intra_dist"].mean() < _COLLAPSE[str(task)] * space.tau,
            "blur": valid["detail"].mean() < _BLUR * expected_detail,
            "memorised": (valid["nearest_train"] < _MEMORISED * innocent).any(),
        }
        found.append(", ".join(name for name, shown in signs.items() if shown))
    return found
