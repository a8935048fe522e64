"""Exports of annotation tools: Label Studio, COCO and LabelMe."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from azulejo.collection.row import Problem, Record
from azulejo.collection.words import VALUES, plain
from azulejo.errors import InputError
from azulejo.files.spreadsheet import read_text
from azulejo.geometry import quads


@dataclass
class _Shape:
    place: str
    image: str
    size: tuple[int, int] | None = None
    points: NDArray[np.float64] | None = None
    labels: list[str] = field(default_factory=list)
    # Why the shape has no points.
    unusable: str = ""


def read_export(path: Path, problems: list[Problem]) -> list[Record]:
    try:
        content = json.loads(read_text(path))
        if isinstance(content, dict) and "shapes" in content:
            shapes = list(_labelme(content))
        elif isinstance(content, dict) and "images" in content:
            shapes = list(_coco(content))
        else:
            shapes = list(_label_studio(content if isinstance(content, list) else [content]))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}); export it again") from None
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a Label Studio, COCO or LabelMe export ({error!r}); export it as one"
        ) from None
    return [record for shape in shapes if (record := _record(path, shape, problems))]


def _record(path: Path, shape: _Shape, problems: list[Problem]) -> Record | None:
    where = f"{path}, {shape.place}"
    cells = {"image": _photo_beside(path.parent, shape.image)}
    if shape.unusable:
        problems.append(Problem(where, f"{shape.unusable}; draw the tile as a polygon of four corners"))
        return None
    if shape.points is None:
        problems.append(Problem(where, f"{shape.image} has no outline, so its corners will be sought", fatal=False))
    elif (corners := _four_corners(shape.points)) is None:
        problems.append(
            Problem(where, f"these {len(shape.points)} points make no quadrilateral; mark the four corners")
        )
        return None
    else:
        cells["corners"] = " ".join(f"{value:.2f}" for value in corners.ravel())
    for label in map(str, filter(None, shape.labels)):
        column = next((name for name in ("role", "symmetry") if plain(label) in VALUES[name]), "motif")
        cells[column] = f"{cells[column]} {label}" if column in cells else label
    return Record(where, path.parent, cells, shape.size)


def _four_corners(points: NDArray[np.float64]) -> NDArray[np.float64] | None:
    distinct = np.unique(points, axis=0)
    if len(distinct) == 4:
        return distinct
    around = quads.enclosing(distinct) if len(distinct) > 4 else None
    return around if around is not None and quads.overlap(around, distinct) > 0.9 else None


def _photo_beside(folder: Path, name: str) -> str:
    """Tools record paths of their own; the photo is wherever the export's folder has it."""
    bare = re.split(r"[/\\]", name)[-1]
    # Label Studio puts eight hex digits before the name of an upload.
    names = (name, bare, re.sub(r"^[0-9a-f]{8}-", "", bare))
    places = (
        f"{prefix}{candidate}" for candidate in names for prefix in ("", "images/", "../images/", "../images/default/")
    )
    return next((place for place in places if (folder / place.replace("\\", "/")).is_file()), name)


def _box(x: float, y: float, width: float, height: float, degrees: float = 0) -> NDArray[np.float64]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(quads.rectangle(float(width), float(height)) @ [[cos, sin], [-sin, cos]] + [float(x), float(y)])


def _points(values: Any) -> NDArray[np.float64]:
    return np.array(values, float).reshape(-1, 2)


def _size(entry: dict[str, Any], width: str, height: str) -> tuple[int, int] | None:
    return (int(entry[width]), int(entry[height])) if entry.get(width) and entry.get(height) else None


def _labelme(content: dict[str, Any]) -> Iterator[_Shape]:
    image, size = content["imagePath"], _size(content, "imageWidth", "imageHeight")
    if not content["shapes"]:
        yield _Shape("shapes", image)
    for number, entry in enumerate(content["shapes"], 1):
        kind, points = entry.get("shape_type") or "polygon", _points(entry["points"])
        if kind == "rectangle":
            points = quads.rectangle(*np.ptp(points, axis=0)) + points.min(axis=0)
        unusable = "" if kind in ("polygon", "rectangle", "oriented_rectangle") else f"a {kind} has no corners"
        yield _Shape(f"shape {number}", image, size, points, [entry["label"]], unusable)


def _coco(content: dict[str, Any]) -> Iterator[_Shape]:
    images = {image["id"]: image for image in content["images"]}
    categories = {category["id"]: category["name"] for category in content.get("categories", [])}
    for entry in content["annotations"]:
        image, outline = images[entry["image_id"]], entry.get("segmentation")
        labels = [categories[entry["category_id"]]] if entry.get("category_id") in categories else []
        shape = _Shape(f"annotation {entry['id']}", image["file_name"], _size(image, "width", "height"), None, labels)
        if isinstance(outline, dict):
            shape.unusable = "a run-length mask has no corners"
        elif outline and isinstance(outline[0], list) and len(outline) > 1:
            shape.unusable = "the outline is in several parts"
        else:
            shape.points = _points(outline) if outline else _box(*entry["bbox"])
        yield shape
    outlined = {entry["image_id"] for entry in content["annotations"]}
    yield from (_Shape(f"image {key}", image["file_name"]) for key, image in images.items() if key not in outlined)


def _label_studio(tasks: list[dict[str, Any]]) -> Iterator[_Shape]:
    for number, task in enumerate(tasks, 1):
        address = task["data"]["image"]
        image = parse_qs(urlsplit(address).query).get("d", [unquote(address)])[0]
        place = f"task {task.get('id', number)}"
        kept = [entry for entry in task.get("annotations", []) if entry["result"] and not entry.get("was_cancelled")]
        if len(kept) > 1:
            yield _Shape(place, image, unusable=f"{len(kept)} annotations compete, so keep one")
            continue
        results = [result for entry in kept for result in entry["result"] if "value" in result]
        regions = {
            result.get("id", at): result
            for at, result in enumerate(results)
            if result["value"].keys() & {"points", "x", "rle"}
        }
        if not regions:
            yield _Shape(place, image, labels=[label for result in results for label in _labels(result)])
        for key, region in regions.items():
            # A choice belongs to the region with its id, or else to the whole photo.
            about = [
                result
                for result in results
                if result is region
                or result.get("id") == key
                or (result.get("id") not in regions and "choices" in result["value"])
            ]
            labels = [label for result in about for label in _labels(result)]
            yield _studio_shape(f"{place}, region {key}", image, region, labels)


def _labels(result: dict[str, Any]) -> list[str]:
    return [label for key, labels in result["value"].items() if key.endswith(("labels", "choices")) for label in labels]


def _studio_shape(place: str, image: str, region: dict[str, Any], labels: list[str]) -> _Shape:
    value, size = region["value"], (int(region["original_width"]), int(region["original_height"]))
    per_percent = np.array(size) / 100
    if "points" in value:
        return _Shape(place, image, size, _points(value["points"]) * per_percent, labels)
    if "height" not in value:
        return _Shape(place, image, unusable="a brush, ellipse or key point has no corners")
    (x, y), (width, height) = _points([value[key] for key in ("x", "y", "width", "height")]) * per_percent
    return _Shape(place, image, size, _box(x, y, width, height, float(value.get("rotation", 0))), labels)
