"""Everything that is measured on one picture before a style space exists."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from azulejo.files.png import Picture
from azulejo.geometry import tolerant
from azulejo.geometry.square import class_of, groups_for
from azulejo.geometry.warp import luma
from azulejo.metrics import colour, fidelity, structure, texture


@dataclass
class Measured:
    """A picture, with the conversions that several measures share."""

    picture: Picture

    @cached_property
    def luma(self) -> structure.Luma:
        return luma(self.picture)

    @cached_property
    def lab(self) -> colour.Lab:
        return colour.to_lab(self.picture)


def measure(
    image: Measured, group: str, laying: str, reconstructs: Measured | None = None, any_axis: bool = False
) -> dict[str, Any]:
    """The columns of `metrics.parquet` that need no style space, and the texture and colour vectors.

    With `any_axis`, a diagonal picture is judged on the better of its two axes.
    """
    picture = image.picture
    indices = structure.symmetry_indices(image.luma)
    scores = indices | {"rot270": indices["rot90"]}
    if any_axis and class_of(group) == "diagonal":
        group = max(groups_for("diagonal"), key=lambda axis: indices[axis])
    valid = structure.is_valid(picture)
    return {
        "valid": valid,
        "ssim": fidelity.ssim(image.luma, reconstructs.luma) if reconstructs else math.nan,
        "psnr": fidelity.psnr(picture, reconstructs.picture) if reconstructs else math.nan,
        "delta_e": colour.delta_e(image.lab, reconstructs.lab) if reconstructs else math.nan,
        **{f"sym_{name}": index for name, index in indices.items()},
        "sym": tolerant.group_score(scores, group),
        "sym_tolerant": tolerant.group_score(tolerant.move_scores(picture, group), group) if valid else math.nan,
        "seam_mse": structure.seam_mse(picture),
        "seam_cross": structure.seam_cross(picture),
        "seam_ratio": structure.seam_ratio(picture, laying, group),
        "detail": structure.detail(image.luma),
        "repetition": structure.repetition(picture),
        "texture": texture.features(image.luma),
        "color": colour.histogram(image.lab).astype("float32"),
    }
