"""Ways in which a set of samples can score well without deserving it."""

import pandas as pd
from scipy import special

from azulejo.metrics.distances import CELL
from azulejo.metrics.intervals import LEVEL
from azulejo.metrics.space import Space, typical

_COPY = 0.05
_COLLAPSE = {"img2img": 0.02, "text2img": 0.25}
_BLUR = 0.5


def cautions(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space, copies: pd.DataFrame) -> list[str]:
    """For each set, in the order of the CSCI table: which of copy, collapse, blur and memorised apply."""
    flagged = set(copies.loc[copies["flagged"], "image"])
    innocent, real_detail = copies.loc[copies["method"] == "unseen_tiles", "flagged"].mean(), typical(tiles, "detail")
    found = []
    for (task, _, reference, *_), samples in metrics.groupby(CELL, dropna=False, sort=False):
        valid = samples[samples["valid"]]
        expected_detail = tiles["detail"][reference] if task == "img2img" else real_detail
        # A reconstruction resembles whatever its reference does.
        expected_share = 1 if task == "img2img" and tiles["image"][reference] in flagged else innocent
        count = valid["image"].isin(flagged).sum()
        signs = {
            "copy": (valid["style_dist"] < _COPY * space.tau).any(),
            "collapse": valid["intra_dist"].mean() < _COLLAPSE[str(task)] * space.tau,
            "blur": valid["detail"].mean() < _BLUR * expected_detail,
            "memorised": count and special.bdtrc(count - 1, len(valid), expected_share) < LEVEL,
        }
        found.append(", ".join(name for name, shown in signs.items() if shown))
    return found
