"""Everything that is measured on one picture before a style space exists."""

import math
from typing import Any

from azulejo.geometry.square import class_of, groups_for
from azulejo.metrics import colour, structure, texture
from azulejo.metrics.catalog import MEASURES
from azulejo.metrics.sample import Measured, Sample


def measure(
    image: Measured, group: str, laying: str, reconstructs: Measured | None = None, any_axis: bool = False
) -> dict[str, Any]:
    """The columns of `metrics.parquet` that need no style space, and the texture and colour vectors.

    With `any_axis`, a diagonal picture is judged on the better of its two axes.
    """
    if laying == "rotate" and image.picture.shape[0] != image.picture.shape[1]:
        # Only a square can be laid in quarter turns, so this picture has no such seam.
        laying = "none"
    indices = structure.symmetry_indices(image.luma)
    if any_axis and class_of(group) == "diagonal":
        group = max(groups_for("diagonal"), key=lambda axis: indices[axis])
    sample = Sample(image, reconstructs or image, group, laying, indices, structure.is_valid(image.picture))
    return {
        "valid": sample.valid,
        **{
            name: entry.of(sample) if reconstructs or not entry.needs_reference else math.nan
            for name, entry in MEASURES.items()
            if entry.of
        },
        **{f"sym_{name}": index for name, index in indices.items()},
        "repetition": structure.repetition(image.picture),
        "texture": texture.features(image.luma),
        "color": colour.histogram(image.lab).astype("float32"),
    }
