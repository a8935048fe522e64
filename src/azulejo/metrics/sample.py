"""A picture as the measures see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from azulejo.files.png import Picture
from azulejo.geometry.warp import luma
from azulejo.metrics import colour, structure


@dataclass
class Measured:
    """A picture, with the conversions that several measures share."""

    picture: Picture
    # Of a reference: False where its mask marks a loss.
    intact: NDArray[np.bool_] | None = None

    @cached_property
    def luma(self) -> structure.Luma:
        return luma(self.picture)

    @cached_property
    def lab(self) -> colour.Lab:
        return colour.to_lab(self.picture)


@dataclass(frozen=True)
class Sample:
    image: Measured
    # What it reconstructs; the image itself where it reconstructs nothing.
    reference: Measured
    group: str
    laying: str
    # Its symmetry index under each move, and whether it is neither black nor flat.
    indices: dict[str, float]
    valid: bool

    def where_intact(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """A loss in the reference is nothing to reconstruct."""
        return pixels if self.reference.intact is None else pixels[self.reference.intact]
