"""Comparing styles across domains."""

import numpy as np
import pandas as pd

from azulejo.metrics.csci import csci_against
from azulejo.metrics.distances import MIN_CLUSTER_DESIGNS, held_out
from azulejo.metrics.space import Space

_MAPPED = 600


def domain_matrix(images: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    """A domain with too few held-out designs lends all its tiles, but only to LoRAs that never saw them."""
    rows = []
    for trained_on, samples in images.groupby("trained_on"):
        for domain, real in tiles.groupby("domain"):
            cluster = held_out(tiles, str(domain))
            lends_all = cluster["design"].nunique() < MIN_CLUSTER_DESIGNS and trained_on != domain
            found = csci_against(samples, "text2img", real if lends_all else cluster, space)
            rows.append(
                {
                    "trained_on": trained_on,
                    "domain": domain,
                    "cluster": "all tiles" if lends_all else "held out",
                    **found,
                }
            )
    return pd.DataFrame(rows)


def style_map(images: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> tuple[pd.DataFrame, float]:
    """Classical scaling of StyleDist (Torgerson 1952), and the share of the spread that its two axes keep."""
    real = tiles.drop_duplicates("design").assign(kind="real")
    drawn = images.assign(kind="generated", domain=images["trained_on"])
    points = pd.concat(
        [part.sample(min(len(part), _MAPPED), random_state=0) for part in (real, drawn)], ignore_index=True
    )
    table = points[["kind", "domain", "image"]]
    if not space.usable:
        return table.assign(x=np.nan, y=np.nan), np.nan
    squares = np.concatenate([space.style(parts) for parts in space.parts(points, points)]) ** 2
    spreads, axes = np.linalg.eigh((squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares) / 2)
    y, x = (axes[:, -2:] * np.sign(axes[0, -2:]) * np.sqrt(spreads[-2:])).T
    return table.assign(x=x, y=y), float(spreads[-2:].sum() / spreads[spreads > 0].sum())
