"""What the finder gives back."""

from dataclasses import dataclass

from azulejo.geometry import quads

# Below this a result is set aside for review.
CONFIDENT = 0.5
DOUBTFUL = 0.4


@dataclass(frozen=True)
class Found:
    quad: quads.Quad
    confidence: float
    # "object", "wall", "whole" or "collage".
    kind: str
    # Shared by the cells of a wall that show one design.
    design: int = -1
    # "pattern", "panel" or "sign", where the encoder has looked at it.
    motif: str = "unknown"
    # Of a wall's cell: whether the lattice is square, and after how many columns and rows the pattern comes again.
    square: bool = False
    repeat: tuple[int, int] | None = None
