"""Which tiles the symmetric UNet can learn from and draw, and at what size. Planning reads this, so it has no torch."""

# One quadrant holds all of a tile of these groups.
QUADRANT_GROUPS = ("d4", "c4", "d2")
# A tile of these is itself a quadrant, of the block of four in which it is laid.
DIAGONAL_GROUPS = ("diag", "antidiag", "d2_diag")
SERVED_GROUPS = (*QUADRANT_GROUPS, *DIAGONAL_GROUPS)
LARGEST_SIDE = 256
# A latent is 4 px wide, and the latents of a quadrant are halved twice.
_SIDE_STEP = 32


def why_not_served(group: str, size: tuple[int, int]) -> str:
    """What stands in the way, as the end of a sentence about the tile; empty if nothing does."""
    if size[0] != size[1]:
        return "is not square"
    if group == "none":
        return "has no symmetry"
    return "" if group in SERVED_GROUPS else f"has only the symmetry {group}"


def working_side(side: int) -> int:
    """The side in pixels at which the network learns and draws a tile that is wanted at `side`."""
    return min(LARGEST_SIDE, -(-side // _SIDE_STEP) * _SIDE_STEP)
