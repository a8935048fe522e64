"""A picture's stored samples, untouched: for work in which most pixels must come back bit for bit."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from azulejo.errors import InputError
from azulejo.files.atomic import write_bytes
from azulejo.files.photos import read_stored

_AFTER_PNG_HEADER = 33


@dataclass(frozen=True)
class Samples:
    """Upright; grey, RGB or RGBA; 8 or 16 bits; in the colour space of `profile`."""

    values: NDArray[Any]
    profile: bytes | None = None

    @property
    def per_level(self) -> float:
        """Stored steps per 8-bit level."""
        return float(np.iinfo(self.values.dtype).max / 255)

    def colours(self) -> NDArray[np.float32]:
        """RGB from 0 to 255."""
        channels = [0, 0, 0] if self.values.shape[2] == 1 else [0, 1, 2]
        return np.asarray(self.values[..., channels] / np.float32(self.per_level), np.float32)

    def as_picture(self) -> NDArray[np.uint8]:
        return np.rint(self.colours()).astype(np.uint8)

    def with_colours(self, where: NDArray[np.bool_], colours: NDArray[np.float32]) -> "Samples":
        """The same, but opaque and with these colours in these places."""
        values, top = self.values.copy(), np.iinfo(self.values.dtype).max
        chosen = colours[where].mean(1, keepdims=True) if values.shape[2] == 1 else colours[where]
        stored = np.rint(chosen * self.per_level).clip(0, top)
        values[where] = np.pad(stored, ((0, 0), (0, values.shape[2] - stored.shape[1])), constant_values=top)
        return Samples(values, self.profile)


def read_samples(path: Path) -> Samples:
    stored = read_stored(path)
    with Image.open(path) as image:
        if image.mode in ("CMYK", "LAB"):
            raise InputError(f"{path} is {image.mode}, which a PNG cannot keep bit for bit; convert it to RGB first")
        profile, turn = image.info.get("icc_profile"), image.getexif().get(ExifTags.Base.Orientation, 1)
        # Pillow reads only the upper byte of 16-bit colour.
        deep = (
            cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED) if image.format in ("PNG", "TIFF") else None
        )
        if deep is not None and deep.dtype == np.uint16:
            # OpenCV turns a TIFF upright itself.
            return Samples(
                _swap_red_and_blue(_upright(np.atleast_3d(deep), turn if image.format == "PNG" else 1)), profile
            )
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
        return Samples(np.atleast_3d(np.array(stored.convert(mode))), profile)


def write_samples(path: Path, samples: Samples, remark: str = "") -> Path:
    """A PNG with the colour profile and the remark, and with no other metadata."""
    encoded = cv2.imencode(".png", _swap_red_and_blue(samples.values))[1].tobytes()
    bodies = [b"iCCPprofile\0\0" + zlib.compress(samples.profile)] if samples.profile else []
    for body in bodies + [b"tEXtComment\0" + remark.encode("latin-1")] * bool(remark):
        chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
        encoded = encoded[:_AFTER_PNG_HEADER] + chunk + encoded[_AFTER_PNG_HEADER:]
    return write_bytes(path, encoded)


def _swap_red_and_blue(values: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(values[..., [2, 1, 0, 3][: values.shape[2]]]) if values.shape[2] > 1 else values


def _upright(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    turned = values.swapaxes(0, 1) if orientation > 4 else values
    return turned[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
