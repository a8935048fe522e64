"""What alignment found, as later steps read it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from azulejo.files.manifest import Manifest, read_manifest


@dataclass(frozen=True)
class Tile:
    # Its PNG within the results, and a digest of the pixels.
    image: str
    picture: str
    size: tuple[int, int]
    corners: list[list[float]]
    confidence: float
    set_aside: bool
    group: str
    # How the picture departs from the sheet's symmetry label, if it does.
    contradiction: str

    @property
    def square(self) -> bool:
        return self.size[0] == self.size[1]


def tiles_in(manifests: Iterable[Manifest]) -> dict[str, Tile]:
    return {name: Tile(**tile) for manifest in manifests for name, tile in manifest.data["tiles"].items()}


def read_tiles(manifests: Iterable[Path]) -> dict[str, Tile]:
    """By id, from the manifests of alignment jobs."""
    return tiles_in(map(read_manifest, manifests))
