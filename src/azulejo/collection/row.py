"""A tile as its sheet describes it, and what can be wrong with one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

COLUMNS = (
    *("id", "image", "corners", "symmetry", "laying", "motif", "domain", "design", "role"),
    *("caption", "mask", "credit", "license", "source"),
)
# What `align` and `review` write in a sheet besides.
OWN_COLUMNS = ("confidence", "found", "cell", "repeat", "reviewed", "was", "label", "proposed_caption")
ROLES = ("train", "validation", "reference", "test", "review", "spare", "dropped")
HELD_OUT = ("reference", "test")
# A spare is one of a wall's many sound copies of a design. Rows under review are at least counted.
UNUSED = ("spare", "dropped")
SET_ASIDE = ("review", *UNUSED)
# In `corners`: the photo is the tile, already cropped.
WHOLE = "whole"

Corners = list[list[float]] | str | None


@dataclass(frozen=True)
class Problem:
    where: str
    message: str
    # A remark stops nothing.
    fatal: bool = True

    def __str__(self) -> str:
        return f"{self.where}: {'' if self.fatal else 'note: '}{self.message}"


@dataclass
class Record:
    """Unchecked cells from any source; their paths are relative to `folder`."""

    where: str
    folder: Path
    cells: dict[str, str]
    # The photo's size according to an annotation tool, and whether that tool may have passed over an EXIF turn.
    annotated_size: tuple[int, int] | None = None
    may_be_unturned: bool = False
    # Whether it says no more than what holds for all of its photo's tiles.
    about_photo: bool = False
    # The sheets and exports that its cells are from.
    described_in: tuple[Path, ...] = ()


@dataclass
class Row:
    where: str
    id: str
    image: Path
    corners: Corners = None
    symmetry: str = ""
    laying: str = ""
    motif: str = "unknown"
    domain: str = "azulejo"
    design: str = ""
    role: str = "train"
    caption: str = ""
    mask: Path | None = None
    credit: str = ""
    license: str = ""
    source: str = ""
    extra: dict[str, str] = field(default_factory=dict)
    annotated_size: tuple[int, int] | None = None
    may_be_unturned: bool = False


def sides_of_designs(rows: Iterable[Row]) -> dict[str, str]:
    """Whether each design is for `test`, `validation` or `train`: the first of those that any of its tiles is for."""
    order = ["test", "validation", "train"]
    sides: dict[str, str] = {}
    for row in (row for row in rows if row.role not in SET_ASIDE):
        side = "test" if row.role in HELD_OUT else row.role
        sides[row.design] = min(side, sides.get(row.design, side), key=order.index)
    return sides
