"""COCO exports, as CVAT, VIA, Roboflow and Label Studio write them."""

from collections.abc import Iterator
from typing import Any

from azulejo.collection.sources.shapes import Shape, box, fields_of, points, size_in

_OF_FILE = ("info", "description", "type", "images", "annotations", "categories", "licenses")
_OF_IMAGE = ("id", "file_name", "width", "height", "license", "date_captured", "path")
_OF_ANNOTATION = ("id", "image_id", "category_id", "segmentation", "bbox", "area", "iscrowd", "ignore", "track_id")


def shapes(content: dict[str, Any]) -> Iterator[Shape]:
    images, categories, licences = (
        {str(entry["id"]): entry for entry in content.get(key) or () if "id" in entry}
        for key in ("images", "categories", "licenses")
    )
    entries = content.get("annotations") or []
    outlines = [entry for entry in entries if entry.get("segmentation") or entry.get("bbox")]
    of_file = {name: own for name, own in fields_of(content, _OF_FILE).items() if not isinstance(own, list)}
    shared = {
        key: of_file
        | fields_of({"license": licences.get(str(image.get("license")), {}).get("name")}, ())
        | fields_of(image, _OF_IMAGE)
        for key, image in images.items()
    }
    for number, entry in enumerate(entries, 1):
        place, key = f"annotation {entry.get('id', number)}", str(entry["image_id"])
        if key not in images:
            raise ValueError(f"{place} names the image {key}, which the export does not list")
        if not (entry.get("segmentation") or entry.get("bbox")):
            shared[key] |= fields_of(entry, _OF_ANNOTATION)
    for number, entry in enumerate(outlines, 1):
        key, category = str(entry["image_id"]), categories.get(str(entry.get("category_id")))
        shape = Shape(
            f"annotation {entry.get('id', number)}", images[key]["file_name"], size_in(images[key], "width", "height")
        )
        shape.labels, shape.fields = (
            [category["name"]] if category else [],
            shared[key] | fields_of(entry, _OF_ANNOTATION),
        )
        yield _outlined(shape, entry)
    outlined = {str(entry["image_id"]) for entry in outlines}
    yield from (
        Shape(f"image {key}", images[key]["file_name"], fields=shared[key]) for key in images if key not in outlined
    )


def _outlined(shape: Shape, entry: dict[str, Any]) -> Shape:
    outline = entry.get("segmentation")
    turn = next((name for name in shape.fields if name.lower() == "rotation"), "")
    # A polygon's points are where they were drawn, so a turn beside them stays an unread field.
    degrees = 0 if outline and shape.fields.get(turn) else float(shape.fields.pop(turn, 0))
    if isinstance(outline, dict):
        shape.unusable = "a run-length mask has no corners"
    elif outline and isinstance(outline[0], list) and len(outline) > 1:
        shape.unusable = "the outline is in several parts"
    elif outline:
        shape.points = points(outline)
    elif len(entry["bbox"]) != 4:
        shape.unusable = f"a box of {len(entry['bbox'])} numbers means other things in each tool"
    else:
        x, y, width, height = entry["bbox"]
        shape.points = box(x, y, width, height, degrees, about_centre=True)
    return shape
