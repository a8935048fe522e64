"""Every measure, once. An entry gives it a column, intervals, comparisons and a place in the report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, Literal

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
    tables: tuple[Literal["measures", "checks"], ...] = ("checks",)


def _sym_tolerant(sample: Sample) -> float:
    return tolerant.group_score(tolerant.move_scores(sample.image.picture, sample.group), sample.group)


_STUDY: Final = ("measures",)
_ENTRIES = (
    Measure("csci", "CSCI", "0 to 1", "higher", tables=_STUDY),
    Measure(
        "ssim",
        "SSIM",
        "index",
        "higher",
        lambda sample: fidelity.ssim(sample.image.luma, sample.reference.luma),
        needs_reference=True,
        tables=_STUDY,
    ),
    Measure(
        "psnr",
        "PSNR",
        "dB",
        "higher",
        lambda sample: fidelity.psnr(sample.image.picture, sample.reference.picture),
        needs_reference=True,
        compared=False,
        tables=_STUDY,
    ),
    Measure(
        "sym",
        "Symmetry",
        "index, 1 is exact",
        "higher",
        lambda sample: tolerant.group_score(sample.indices | {"rot270": sample.indices["rot90"]}, sample.group),
        tables=("measures", "checks"),
    ),
    Measure(
        "sym_tolerant",
        "Tolerant symmetry",
        "correlation",
        "higher",
        lambda sample: _sym_tolerant(sample) if sample.valid else float("nan"),
    ),
    Measure(
        "delta_e",
        "Colour difference",
        "ΔE*ab",
        "lower",
        lambda sample: colour.delta_e(sample.image.lab, sample.reference.lab),
        needs_reference=True,
        compared=False,
        tables=_STUDY,
    ),
    Measure(
        "seam_mse",
        "Seam error",
        "MSE, 8-bit levels²",
        "lower",
        lambda sample: structure.seam_mse(sample.image.picture),
        compared=False,
        tables=_STUDY,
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
    ),
    Measure("detail", "Detail", "luma gradient²", "", lambda sample: structure.detail(sample.image.luma)),
    Measure("texture_dist", "Texture distance", "standard deviations", "lower", compared=False, tables=_STUDY),
    Measure("color_dist", "Colour distance", "L2 of histograms", "lower", compared=False, tables=_STUDY),
    Measure("semantic_dist", "Semantic distance", "L2 of embeddings", "lower", compared=False, tables=_STUDY),
    Measure("style_dist", "StyleDist", "real-pair medians", "lower", compared=False, tables=_STUDY),
    Measure("cluster_dist", "StyleDist to cluster", "real-pair medians", "lower"),
    Measure("nearest_train", "Nearest training tile", "real-pair medians", "", compared=False),
)
MEASURES = {measure.name: measure for measure in _ENTRIES}
