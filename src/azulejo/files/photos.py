"""Users' photos, as they are displayed: upright, in sRGB, on white, without their metadata."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from azulejo.errors import InputError
from azulejo.files.colours import colour_remarks, to_srgb

KINDS = "JPEG, PNG, TIFF, WebP, HEIC, AVIF or BMP"
MAX_MEGAPIXELS = 250
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "BMP")
_STRIP_PIXELS = 2**23
# libjpeg looks this many bytes past the last pixel.
_READ_AHEAD = 16
_REDUCED = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
SUFFIXES = tuple(f".{ending}" for ending in "jpg jpeg jpe jfif mpo png tif tiff webp heic heif hif avif bmp".split())

pillow_heif.register_heif_opener()
# `_opened` applies the project's own limit, before any pixel is decoded.
Image.MAX_IMAGE_PIXELS = None


def photo_size(path: Path) -> tuple[int, int]:
    """Width and height as displayed."""
    with _opened(path) as image:
        # Pillow turns a TIFF as it opens it.
        turned = image.format != "TIFF" and _orientation(image) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else image.size


def photo_facts(path: Path) -> dict[str, Any]:
    """Its `size`, whether EXIF has it `turned`, and `remarks` on what is not read. It is decoded, to find damage."""
    read_photo(path, reduction=8)
    with _opened(path) as image:
        # The further pictures of a JPEG are previews and gain maps.
        pages = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        remarks = colour_remarks(image) + [f"only the first of its {pages} pictures is read"] * (pages > 1)
        return {"size": photo_size(path), "turned": _orientation(image) in range(2, 9), "remarks": remarks}


def read_photo(path: Path, reduction: int = 1) -> NDArray[np.uint8]:
    """RGB pixels, at 1 / `reduction` of the size (1, 2, 4 or 8), which JPEG decodes much faster."""
    with _opened(path) as opened:
        image, remaining = _decoded(opened, path, reduction)
        pixels = np.empty((-(-image.height // remaining), -(-image.width // remaining), 3), np.uint8)
        # In strips, as each conversion of a whole scan would take another gigabyte.
        rows = max(1, _STRIP_PIXELS // image.width // remaining) * remaining
        for top in range(0, image.height, rows):
            strip = image.crop((0, top, image.width, min(top + rows, image.height))) if rows < image.height else image
            srgb = to_srgb(strip, opened.info)
            reduced = srgb.reduce(remaining) if remaining > 1 else srgb
            pixels[top // remaining : (top + rows) // remaining] = np.asarray(reduced)
        return pixels


def read_stored(path: Path) -> Image.Image:
    """Upright, and otherwise as the file has it."""
    with _opened(path) as opened:
        return _decoded(opened, path, 1)[0].copy()


def _decoded(image: Image.Image, path: Path, reduction: int) -> tuple[Image.Image, int]:
    """Upright, and the reduction that is still to be done.

    OpenCV takes a JPEG whose pixels are all there, as phones write them, where Pillow insists on the end marker.
    """
    if image.format in ("JPEG", "MPO") and image.mode != "CMYK":
        colours = cv2.IMREAD_COLOR_RGB if image.mode == "RGB" else cv2.IMREAD_GRAYSCALE
        content = np.frombuffer(path.read_bytes() + bytes(_READ_AHEAD), np.uint8)
        if (pixels := cv2.imdecode(content, colours | _REDUCED[reduction])) is None:
            raise EOFError("its pixels end early")
        return Image.fromarray(pixels), 1
    width = image.width
    image.draft(None, (max(1, width // reduction), max(1, image.height // reduction)))
    remaining = reduction // round(width / image.width)
    ImageOps.exif_transpose(image, in_place=True)
    return image, remaining


def _orientation(image: Image.Image) -> int:
    return int(image.getexif().get(ExifTags.Base.Orientation, 1))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            megapixels = image.width * image.height / 1e6
            if megapixels > MAX_MEGAPIXELS:
                raise InputError(f"{path} has {megapixels:.0f} megapixels; reduce it to {MAX_MEGAPIXELS} or fewer")
            if image.mode in ("I", "F"):
                raise InputError(f"{path} has 32-bit samples, which have no agreed range; save it with 8 or 16 bits")
            yield image
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; correct the path or restore the file") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}; correct the path or its permissions") from None
    except Image.UnidentifiedImageError:
        kind = f"is not a {KINDS} picture; export it as one" if path.stat().st_size else "is empty; copy it again"
        raise InputError(f"{path} {kind}") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}); copy or export it again") from None
