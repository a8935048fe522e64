"""A study's style gaps: each method's text2img samples against the held-out designs that prompted them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from azulejo.metrics import gap
from azulejo.metrics.distances import held_out
from azulejo.metrics.settings import names_motif
from azulejo.metrics.space import Space


@dataclass(frozen=True)
class Match:
    domain: str
    template: str
    method: str
    samples: pd.DataFrame
    # One tile of each design, by id.
    designs: pd.DataFrame
    # False for images from elsewhere, which stand against all of the domain's held-out designs.
    prompted: bool


def matches(images: pd.DataFrame, tiles: pd.DataFrame) -> list[Match]:
    """Every design gives as many samples as any other, so that both sides have the same mix of motifs."""
    drawn, found = images[images["task"] == "text2img"], []
    for (domain, template, method), own in drawn.groupby(
        [drawn["reference"].map(tiles["domain"]), "template", "method"], sort=False
    ):
        if prompted := bool(own["seed"].notna().all()):
            designs = tiles.loc[sorted(own["reference"].unique())].drop_duplicates("design")
            samples = _balanced(own[own["reference"].isin(designs.index)])
        else:
            designs, samples = held_out(tiles, str(domain)).drop_duplicates("design"), own.drop_duplicates("picture")
        found.append(Match(str(domain), str(template), str(method), samples, designs, prompted))
    return found


def gap_table(sets: list[Match], tiles: pd.DataFrame, space: Space) -> pd.DataFrame:
    """A row per domain, prompt and method, and then those of the real tiles that serve as yardsticks."""
    rows = [
        {"domain": one.domain, "prompt": one.template, "method": one.method}
        | {"matched": one.prompted and names_motif(one.template)}
        | gap.style_gap(one.samples, one.designs, space)
        for one in sets
    ]
    prompting = {one.domain: one.designs for one in sorted(sets, key=lambda one: (one.prompted, len(one.designs)))}
    rows += [row for domain, designs in prompting.items() for row in _yardsticks(domain, designs, tiles, space)]
    return pd.DataFrame(rows, columns=["domain", "prompt", "method", "matched", *gap.COLUMNS])


def gap_units(sets: list[Match], space: Space) -> dict[str, pd.DataFrame]:
    """For each method, a row per design with its share of the gap, averaged over the prompts."""
    shares: dict[str, list[pd.Series[float]]] = {}
    for one in (one for one in sets if one.prompted):
        shares.setdefault(one.method, []).append(gap.gap_by_design(one.samples, one.designs, space))
    return {method: pd.concat(own).groupby(level=0).mean().to_frame() for method, own in shares.items()}


def _balanced(images: pd.DataFrame) -> pd.DataFrame:
    """The first seeds of each reference. Training runs take turns, as one seed's images are not independent."""
    ordered = images.sort_values(["reference", "seed", "run"])
    seeds = ordered.groupby(["reference", "seed"])
    single = ordered[seeds.cumcount() == seeds.ngroup() % seeds["run"].transform("size")]
    return single.groupby("reference").head(single["reference"].value_counts().min())


def _yardsticks(domain: str, designs: pd.DataFrame, tiles: pd.DataFrame, space: Space) -> Iterator[dict[str, Any]]:
    others = tiles.drop_duplicates("design")
    training = others[(others["domain"] == domain) & (others["role"] == "train")]
    wanted = training["motif"].map(designs["motif"].value_counts()).astype(float).fillna(0)
    offered = training["motif"].value_counts()
    # As many for each held-out design as every motif can supply, and at least one.
    rounds = np.maximum(1, (offered / designs["motif"].value_counts()).min() // 1)
    same_motifs = training[training.groupby("motif").cumcount() < wanted * rounds]
    for method, samples in (("real_tiles", same_motifs), ("other_domain", others[others["domain"] != domain])):
        if len(samples):
            labels = {"domain": domain, "prompt": "", "method": method, "matched": method == "real_tiles"}
            yield labels | gap.style_gap(samples, designs, space)
