"""LabelMe's file for one photo."""

from collections.abc import Iterator
from typing import Any

from azulejo.collection.sources.shapes import Shape, fields_of, points, size_in
from azulejo.geometry import quads

_OF_FILE = ("version", "shapes", "imagePath", "imageData", "imageWidth", "imageHeight", "lineColor", "fillColor")
_OF_SHAPE = ("label", "points", "shape_type", "mask", "line_color", "fill_color", "direction")


def shapes(content: dict[str, Any]) -> Iterator[Shape]:
    address, size, shared = (
        content["imagePath"],
        size_in(content, "imageWidth", "imageHeight"),
        fields_of(content, _OF_FILE),
    )
    if not content["shapes"]:
        yield Shape("shapes", address, fields=shared)
    for number, entry in enumerate(content["shapes"], 1):
        kind, outline = entry.get("shape_type") or "polygon", points(entry["points"])
        if kind == "rectangle":
            outline = quads.box_around(outline)
        unusable = (
            "" if kind in ("polygon", "rectangle", "oriented_rectangle", "rotation") else f"a {kind} has no corners"
        )
        fields = shared | fields_of(entry, _OF_SHAPE)
        yield Shape(f"shape {number}", address, size, outline, [entry["label"]], fields, unusable)
