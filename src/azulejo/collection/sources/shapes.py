"""What the exports of all annotation tools come to: outlines on photos, with labels and named fields."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from azulejo.geometry import quads

Points = NDArray[np.float64]


@dataclass
class Shape:
    place: str
    # The photo, as the tool names it.
    address: str
    size: tuple[int, int] | None = None
    points: Points | None = None
    labels: list[str] = field(default_factory=list)
    # Attributes, flags and text boxes, by their names.
    fields: dict[str, Any] = field(default_factory=dict)
    # Why the shape has no points.
    unusable: str = ""
    # By the name of their question. Where that is no column's, they count as labels.
    choices: dict[str, list[str]] = field(default_factory=dict)


def fields_of(entry: Mapping[str, Any], bookkeeping: Collection[str]) -> dict[str, Any]:
    """All of an entry but the keys that its tool keeps for itself, with groups of attributes and flags opened."""
    found: dict[str, Any] = {}
    for name, value in entry.items():
        if name not in bookkeeping and value not in (None, "", [], {}) and value is not False:
            found |= fields_of(group, bookkeeping) if (group := _as_group(value)) else {name: value}
    return found


def text_of(value: Any) -> str:
    """With the items of lists between commas."""
    return ", ".join(map(text_of, value)) if isinstance(value, list) else str(value).strip()


def _as_group(value: Any) -> Mapping[str, Any] | None:
    """Some tools list attributes as pairs of a name and a value."""
    if isinstance(value, list) and all(isinstance(pair, dict) and pair.keys() >= {"name", "value"} for pair in value):
        return {str(pair["name"]): pair["value"] for pair in value}
    return value if isinstance(value, dict) else None


def box(x: float, y: float, width: float, height: float, degrees: float = 0, about_centre: bool = False) -> Points:
    """Turned clockwise about its first corner, or about its centre."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    corners = quads.rectangle(float(width), float(height))
    pivot = corners.mean(0) * about_centre
    return np.asarray((corners - pivot) @ [[cos, sin], [-sin, cos]] + pivot + [float(x), float(y)])


def points(values: Any) -> Points:
    return np.array(values, float).reshape(-1, 2)


def size_in(entry: Mapping[str, Any], width: str, height: str) -> tuple[int, int] | None:
    return (int(entry[width]), int(entry[height])) if entry.get(width) and entry.get(height) else None
