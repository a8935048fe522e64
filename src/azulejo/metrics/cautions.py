"""Ways in which a set of samples can score well without deserving it."""

import pandas as pd
from scipy import special

from azulejo.metrics.copies import COPY
from azulejo.metrics.distances import CELL
from azulejo.metrics.intervals import LEVEL
from azulejo.metrics.space import Space, typical

_COPY = 0.05
_COLLAPSE = {"img2img": 0.02, "text2img": 0.25}
_BLUR = 0.5
_WELL_ABOVE = 0.1


def cautions(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space, copies: pd.DataFrame) -> list[str]:
    """For each set, in the order of the CSCI table: which of copy, collapse, blur and memorised apply."""
    correlations = copies.set_index("image")["correlation"]
    unseen, real_detail = copies[copies["method"] == "unseen_tiles"], typical(tiles, "detail")
    found = []
    for (task, _, reference, *_), samples in metrics.groupby(CELL, dropna=False, sort=False):
        valid = samples[samples["valid"]]
        expected_detail = tiles["detail"][reference] if task == "img2img" else real_detail
        # A reconstruction resembles whatever its reference does, so it counts only well above that.
        inherited = correlations.get(tiles["image"][reference], 0) + _WELL_ABOVE if task == "img2img" else 0
        flagged = (own := valid["image"].map(correlations))[own > max(COPY, inherited)]
        signs = {
            "copy": (valid["style_dist"] < _COPY * space.tau).any(),
            "collapse": valid["intra_dist"].mean() < _COLLAPSE[str(task)] * space.tau,
            "blur": valid["detail"].mean() < _BLUR * expected_detail,
            "memorised": special.bdtrc(len(flagged) - 1, len(valid), unseen["flagged"].mean()) < LEVEL
            or (flagged > unseen["correlation"].max() + _WELL_ABOVE).any(),
        }
        found.append(", ".join(name for name, shown in signs.items() if shown))
    return found
