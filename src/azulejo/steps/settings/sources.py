"""Settings of the steps that bring in tiles, images and models."""

from typing import Any

from pydantic import Field

from azulejo.strict import Strict, is_none


class Download(Strict):
    repository: str
    revision: str | None
    kind: str

    @property
    def lock(self) -> str:
        """The file, within the results, that holds the commit that they keep to."""
        return "models/" + f"{self.repository}@{self.revision or 'main'}".replace("/", "--")


class Sheet(Strict):
    rows: list[dict[str, Any]]


class Outline(Strict):
    photo: str
    corners: list[list[float]] | str | None
    square: bool
    symmetry: str


class Alignment(Strict):
    size: int
    folder: str
    # Whether a tile that is not found stops the run.
    required: bool
    tiles: dict[str, Outline]
    # The finder's encoder and version, where a tile has no corners.
    models: dict[str, str] | None = Field(default=None, exclude_if=is_none)
    finder_version: int | None = Field(default=None, exclude_if=is_none)


class LeakCheck(Strict):
    distinct: tuple[tuple[str, str], ...]
    # Each tile's side of the split, and its design.
    sides: dict[str, tuple[str, str]]


class Importing(Strict):
    folder: str
    task: str
    method: str
    reference: str
    strength: float | None
    size: int
    images: dict[str, str]
