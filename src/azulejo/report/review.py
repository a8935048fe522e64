"""The page on which a user corrects what `azulejo align` proposes."""

import io
from pathlib import Path
from typing import Any

from PIL import Image

from azulejo.files import digest
from azulejo.files.atomic import write_bytes
from azulejo.files.png import Picture
from azulejo.geometry.square import CLASSES, GROUPS
from azulejo.report.html import write_html


def write_preview(path: Path, picture: Picture) -> Path:
    """A JPEG that any browser shows, with none of the photo's metadata."""
    content = io.BytesIO()
    Image.fromarray(picture).save(content, "JPEG", quality=88)
    return write_bytes(path, content.getvalue())


def write_review(path: Path, photos: list[dict[str, Any]], rows: list[dict[str, str]], roles: tuple[str, ...]) -> Path:
    """`photos` have their `image`, `preview`, `size` and `tiles`: the `crop`, `detected` group and `remark` by id."""
    doubts = {photo["image"]: [0, 0] for photo in photos}
    for row in rows:
        doubts[row["image"]][row["role"] == "review"] += 1

    def urgency(photo: dict[str, Any]) -> tuple[bool, bool, bool]:
        sure, doubtful = doubts[photo["image"]]
        return bool(sure), not doubtful, not any(tile["remark"] for tile in photo["tiles"].values())

    sheet = {"store": digest.of_data(str(path.resolve())), "photos": sorted(photos, key=urgency), "rows": rows}
    return write_html(
        path, "review.html", sheet=sheet, symmetries=list(dict.fromkeys([*CLASSES, *GROUPS])), roles=roles
    )


def is_review(path: Path) -> bool:
    """Whether `write_review` wrote this file."""
    content = path.read_bytes()
    return b"<title>Review tiles</title>" in content and b'"store": ' in content
