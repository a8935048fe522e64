"""A picture as the measures see it."""

from dataclasses import dataclass
from functools import cached_property

from azulejo.files.png import Picture
from azulejo.geometry.warp import luma
from azulejo.metrics import colour, structure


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
