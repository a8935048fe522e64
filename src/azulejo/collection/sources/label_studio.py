"""Label Studio's JSON export."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from azulejo.collection.sources.shapes import Shape, box, fields_of, points
from azulejo.files.photos import SUFFIXES

_GEOMETRY = {"points", "x", "rle"}


def shapes(tasks: list[dict[str, Any]]) -> Iterator[Shape]:
    for number, task in enumerate(tasks, 1):
        if "data" not in task:
            raise ValueError("its tasks have no 'data', as in the format JSON-MIN; choose the format JSON")
        named = {key: _path_in(value) for key, value in task["data"].items() if isinstance(value, str)}
        key = next((key for key in named if PurePosixPath(named[key]).suffix.lower() in SUFFIXES), "image")
        place, shared = f"task {task.get('id', number)}", fields_of(task["data"] | (task.get("meta") or {}), [key])
        kept = [entry for entry in task.get("annotations", []) if entry["result"] and not entry.get("was_cancelled")]
        if not kept:
            shared |= {name: "not accepted" for name in ("predictions", "drafts") if task.get(name)}
        if len(kept) > 1:
            yield Shape(place, named[key], unusable=f"{len(kept)} annotations compete, so keep one")
            continue
        results = [result for entry in kept for result in entry["result"] if "value" in result]
        regions = {
            result.get("id", at): result for at, result in enumerate(results) if result["value"].keys() & _GEOMETRY
        }
        # A choice or a text belongs to the region with its id, or else to the whole photo.
        general = [one for one in results if one.get("id") not in regions and not one["value"].keys() & _GEOMETRY]
        if not regions:
            yield _described(Shape(place, named[key], fields=shared), general)
        for name, region in regions.items():
            own = [result for result in results if result is region or result.get("id") == name]
            shape = Shape(f"{place}, region {name}", named[key], fields=dict(shared))
            yield _described(_outlined(shape, region), general + own)


def _path_in(address: str) -> str:
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [unquote(parts.path if parts.netloc else address)])[0]


def _described(shape: Shape, results: list[dict[str, Any]]) -> Shape:
    for result in results:
        for kind, value in result["value"].items():
            if kind.endswith("labels"):
                shape.labels += value
            elif kind == "choices":
                shape.choices[result.get("from_name", kind)] = value
            elif kind in ("text", "number", "rating", "taxonomy", "datetime"):
                shape.fields[result.get("from_name", kind)] = value
        shape.fields |= fields_of(result.get("meta") or {}, ["lead_time"])
    return shape


def _outlined(shape: Shape, region: dict[str, Any]) -> Shape:
    value, shape.size = region["value"], (int(region["original_width"]), int(region["original_height"]))
    per_percent = np.array(shape.size) / 100
    if "points" in value:
        shape.points = points(value["points"]) * per_percent
    elif "height" in value:
        (x, y), (width, height) = points([value[key] for key in ("x", "y", "width", "height")]) * per_percent
        shape.points = box(x, y, width, height, float(value.get("rotation", 0)))
    else:
        shape.unusable = "a brush, ellipse or key point has no corners"
    return shape
