"""The pictures that the page shows, with none of the photos' metadata, and the masks that it paints."""

import io
import os
import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from pydantic import Field

from azulejo.collection.align import Photo
from azulejo.collection.cells import parse_corners
from azulejo.collection.check import must_be_square
from azulejo.collection.intake import corners_of
from azulejo.collection.row import Row
from azulejo.files import digest
from azulejo.files.masks import read_mask
from azulejo.files.paths import slug
from azulejo.files.photos import photo_size
from azulejo.files.png import Picture, write_png
from azulejo.geometry import quads, warp
from azulejo.strict import Strict

MAX_SIDE = 4096
_OVERLAY = (230, 0, 120, 140)


class Stroke(Strict):
    id: str
    image: str
    mask: str
    # In the photo's pixels.
    points: list[tuple[float, float]] = Field(min_length=1)
    radius: float = Field(gt=0, le=10_000)
    erase: bool


class Pictures:
    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, threading.Lock()
        self._photo = lru_cache(4)(lambda path, _: Photo(path))
        # Each stroke makes a new file, so that undoing one only changes a cell.
        self.painted: dict[str, Path] = {}

    def whole(self, path: Path, side: int) -> bytes:
        photo = self._opened(path)
        with self.lock:
            return _encoded(photo.cut(quads.rectangle(*photo.size), warp.within(photo.size, side)), "JPEG")

    def crop(self, path: Path, cells: dict[str, str], side: int) -> bytes:
        """Cut as the workflow will cut a row with these cells."""
        corners, symmetry, laying = (cells.get(name, "") for name in ("corners", "symmetry", "laying"))
        row, photo = Row("", "", path, parse_corners(corners), symmetry, laying, extra=cells), self._opened(path)
        quad = corners_of(row, photo)
        with self.lock:
            return _encoded(photo.cut(quad, photo.tile_size(quad, side, must_be_square(row))), "JPEG")

    def overlay(self, mask: Path) -> bytes:
        lost = read_mask(mask, photo_size(mask)[::-1])
        step = -(-max(lost.shape) // MAX_SIDE)
        return _encoded(lost[::step, ::step, None].astype(np.uint8) * np.array(_OVERLAY, np.uint8), "PNG")

    def paint(self, stroke: Stroke, photo: Path, mask: Path | None) -> str:
        """The cell of the mask with this stroke on it; empty if nothing is left."""
        shape = photo_size(photo)[::-1]
        lost = read_mask(mask, shape).astype(np.uint8) * 255 if mask else np.zeros(shape, np.uint8)
        path = np.clip(np.array([stroke.points[0], *stroke.points]) - 0.5, -(2**20), 2**20).round().astype(np.int32)
        cv2.polylines(lost, [path], False, 0 if stroke.erase else 255, max(1, round(2 * stroke.radius)))
        if not lost.any():
            return ""
        name = f"masks/{slug(stroke.id)}-{digest.of_picture(lost)[-8:]}.png"
        if not (self.folder / name).exists():
            self.painted[name] = write_png(self.folder / name, lost)
        read_mask(self.folder / name, shape)
        return name

    def _opened(self, path: Path) -> Photo:
        return self._photo(path, os.path.exists(path) and path.stat().st_mtime_ns)


def _encoded(picture: Picture, kind: str) -> bytes:
    content = io.BytesIO()
    Image.fromarray(picture).save(content, kind, quality=90, compress_level=1)
    return content.getvalue()
