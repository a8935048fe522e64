"""Every measure, once. An entry gives it a column, intervals, comparisons and a place in the report."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal

from azulejo.geometry import tolerant
from azulejo.metrics import colour, fidelity, structure
from azulejo.metrics.sample import Sample


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    unit: str
    # Empty where neither direction is better.
    better: Literal["higher", "lower", ""]
    # None for a measure that comes from the style space.
    of: Callable[[Sample], float] | None = None
    # Whether it applies only to a reconstruction, and is null otherwise.
    needs_reference: bool = False
    # Whether each pair of methods is tested on it.
    compared: bool = True
    # The report's tables of means that show it.
    tables: tuple[Literal["measures", "checks", "own"], ...] = ("checks",)
    # No interval leaves it.
    range: tuple[float, float] = (0, math.inf)
    # Whether one image drawn every time beats real tiles on it, so that in free generation neither direction is better.
    rewards_sameness: bool = False
    # For a reader who has not met it.
    meaning: str = ""


def _sym_tolerant(sample: Sample) -> float:
    return tolerant.group_score(tolerant.move_scores(sample.image.picture, sample.group), sample.group)


_STUDY: Final = ("measures",)
_PAIR_MEDIANS = "medians of tile pairs"
_ANY = (-math.inf, math.inf)
_ENTRIES = (
    Measure(
        "csci",
        "CSCI",
        "0 to 1",
        "higher",
        tables=_STUDY,
        range=(0, 1),
        rewards_sameness=True,
        meaning="How near the images are to the reference's style, and to each other. Images that are all alike"
        " score high.",
    ),
    Measure(
        "style_gap",
        "Style gap",
        "0 is like the held-out designs",
        "lower",
        tables=(),
        range=_ANY,
        meaning="How well the images can be told from held-out tiles, by texture, colour and content.",
    ),
    Measure(
        "ssim",
        "SSIM",
        "index",
        "higher",
        lambda sample: fidelity.ssim(sample.image.luma, sample.reference.luma, sample.reference.intact),
        range=(-1, 1),
        needs_reference=True,
        tables=_STUDY,
        meaning="How much of the input's light and dark pattern is kept. 1 is all of it.",
    ),
    Measure(
        "psnr",
        "PSNR",
        "dB",
        "higher",
        lambda sample: fidelity.psnr(*map(sample.where_intact, (sample.image.picture, sample.reference.picture))),
        needs_reference=True,
        compared=False,
        tables=_STUDY,
        meaning="How closely the pixels match the input's.",
    ),
    Measure(
        "sym",
        "Symmetry",
        "index, 1 is exact",
        "higher",
        lambda sample: tolerant.group_score(sample.indices | {"rot270": sample.indices["rot90"]}, sample.group),
        tables=("measures", "checks"),
        range=(-3, 1),
        meaning="How well an image matches its own turns and mirrors. 1 is exact.",
    ),
    Measure(
        "sym_tolerant",
        "Tolerant symmetry",
        "correlation",
        "higher",
        lambda sample: _sym_tolerant(sample) if sample.valid else math.nan,
        range=(-1, 1),
        meaning="The same, forgiving a painter's hand.",
    ),
    Measure(
        "delta_e",
        "Colour difference",
        "ΔE*ab",
        "lower",
        lambda sample: colour.delta_e(*map(sample.where_intact, (sample.image.lab, sample.reference.lab))),
        needs_reference=True,
        compared=False,
        tables=_STUDY,
        meaning="How far the colours are from the input's. About 2 can just be seen.",
    ),
    Measure(
        "seam_mse",
        "Seam error, repeated",
        "MSE, 8-bit levels²",
        "lower",
        lambda sample: structure.seam_mse(sample.image.picture),
        compared=False,
        tables=_STUDY,
    ),
    Measure(
        "seam_laid",
        "Seam error, as laid",
        "MSE, 8-bit levels²",
        "lower",
        lambda sample: structure.seam_laid(sample.image.picture, sample.laying, sample.group),
        compared=False,
        tables=_STUDY,
        meaning="The jump in colour where two copies meet on a wall.",
    ),
    Measure(
        "seam_cross",
        "Central cross seam",
        "MSE, 8-bit levels²",
        "lower",
        lambda sample: structure.seam_cross(sample.image.picture),
        compared=False,
        tables=_STUDY,
    ),
    Measure(
        "seam_ratio",
        "Seam ratio",
        "seam / inside",
        "lower",
        lambda sample: structure.seam_ratio(sample.image.picture, sample.laying, sample.group),
        meaning="That jump over those inside the tile. At 1 or less, no seam shows.",
    ),
    Measure(
        "detail",
        "Detail",
        "luma gradient²",
        "",
        lambda sample: structure.detail(sample.image.luma),
        meaning="How much fine contrast there is. Blur lowers it.",
    ),
    Measure(
        "texture_dist",
        "Texture distance",
        "standard deviations",
        "lower",
        compared=False,
        tables=_STUDY,
        meaning="How far the brushwork is from the reference's.",
    ),
    Measure(
        "color_dist",
        "Colour distance",
        "L2 of histograms",
        "lower",
        compared=False,
        tables=_STUDY,
        meaning="How far the palette is from the reference's.",
    ),
    Measure("semantic_dist", "Semantic distance", "L2 of embeddings", "lower", compared=False, tables=_STUDY),
    Measure(
        "style_dist",
        "StyleDist",
        _PAIR_MEDIANS,
        "lower",
        compared=False,
        tables=_STUDY,
        meaning="Brushwork, palette and content together. Two different tiles are about 1 apart.",
    ),
    Measure(
        "cluster_dist",
        "StyleDist to cluster",
        _PAIR_MEDIANS,
        "lower",
        rewards_sameness=True,
        meaning="StyleDist to the input when redrawing, and to the held-out tiles when drawing from words.",
    ),
    Measure(
        "nearest_train",
        "Nearest training tile",
        _PAIR_MEDIANS,
        "",
        compared=False,
        meaning="StyleDist to the most similar training tile.",
    ),
)
MEASURES = {measure.name: measure for measure in _ENTRIES}


def include_own(measures: Iterable[Mapping[str, Any]]) -> None:
    """Enter the measures that the config names, for the rest of this job."""
    for own in measures:
        limits = [_ANY[at] if own[end] is None else own[end] for at, end in enumerate(("minimum", "maximum"))]
        MEASURES[own["name"]] = Measure(
            own["name"],
            own["label"] or own["name"],
            own["unit"],
            own["better"],
            needs_reference=own["needs_reference"],
            tables=("own",),
            range=(limits[0], limits[1]),
        )


def shown_in(table: str) -> list[str]:
    return [name for name, measure in MEASURES.items() if table in measure.tables]
