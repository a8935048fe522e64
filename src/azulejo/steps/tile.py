"""What alignment found, as later steps read it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.steps.contract import Outlook


@dataclass(frozen=True)
class AlignedTile:
    # Its PNG within the results, a digest of the pixels, and its `cut_of`.
    image: str
    picture: str
    cut: str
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


def cut_of(photo_hash: str, corners: Any) -> str:
    """Names a place in a photo, whatever the tile's id and the study's size."""
    return digest.of_data([photo_hash, corners])


def read_tiles(manifests: Iterable[Path]) -> dict[str, AlignedTile]:
    """By id, from the manifests of alignment jobs."""
    return _tiles_in(read_manifest(path).data for path in manifests)


def foreseen_tiles(outlook: Outlook) -> dict[str, AlignedTile]:
    """Those of a job's tiles that have been aligned before."""
    return _tiles_in(alignment.data for alignment in outlook.needs["tiles"])


def _tiles_in(alignments: Iterable[dict[str, Any]]) -> dict[str, AlignedTile]:
    return {name: AlignedTile(**tile) for data in alignments for name, tile in data["tiles"].items()}
