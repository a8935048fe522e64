"""The project's own pictures: 8-bit sRGB PNGs that carry their settings and nothing else."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from azulejo.files import digest
from azulejo.files.atomic import replacing

Picture = NDArray[np.uint8]
_CHUNK = "azulejo"


def write_png(path: Path, picture: Picture, settings: dict[str, Any] | None = None) -> Path:
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text(_CHUNK, json.dumps(settings or {}, sort_keys=True))
    with replacing(path) as scratch:
        Image.fromarray(picture).save(scratch, "PNG", pnginfo=chunks, compress_level=3)
    return path


def read_png(path: Path) -> Picture:
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def stored_settings(path: Path) -> dict[str, Any]:
    """What `write_png` stored; empty if the file is missing or damaged, so that it is made again."""
    return dict(json.loads(_chunk(path) or "{}"))


def is_ours(path: Path) -> bool:
    """Whether `write_png` wrote it."""
    return _chunk(path) is not None


def intact_settings(path: Path) -> dict[str, Any]:
    """The same for a picture that names its own pixels; empty also if those have been edited."""
    settings = stored_settings(path)
    return settings if settings and settings.get("picture") == digest.of_picture(read_png(path)) else {}


def _chunk(path: Path) -> str | None:
    try:
        with Image.open(path) as image:
            text: str | None = image.info.get(_CHUNK)
            image.verify()
    except (OSError, SyntaxError):
        return None
    return text
