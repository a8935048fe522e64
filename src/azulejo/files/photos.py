"""Users' photos, as they are displayed: upright, in sRGB, on white, without their metadata."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps

from azulejo.errors import InputError

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif")
MAX_MEGAPIXELS = 250
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF")
_STRIP_PIXELS = 2**23

pillow_heif.register_heif_opener()
# `_opened` applies the project's own limit, before any pixel is decoded.
Image.MAX_IMAGE_PIXELS = None


def photo_size(path: Path) -> tuple[int, int]:
    """Width and height as displayed."""
    with _opened(path) as image:
        # Pillow turns a TIFF as it opens it.
        turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else image.size


def verify_photo(path: Path) -> None:
    """Decode the whole file as cheaply as its format allows, to find damage."""
    read_photo(path, reduction=8)


def read_photo(path: Path, reduction: int = 1) -> NDArray[np.uint8]:
    """RGB pixels, at 1 / `reduction` of the size (1, 2, 4 or 8), which JPEG decodes much faster."""
    with _opened(path) as image:
        width, height = image.size
        image.draft(None, (max(1, width // reduction), max(1, height // reduction)))
        remaining = reduction // round(width / image.width)
        ImageOps.exif_transpose(image, in_place=True)
        pixels = np.empty((-(-image.height // remaining), -(-image.width // remaining), 3), np.uint8)
        # In strips, as each conversion of a whole scan would take another gigabyte.
        rows = max(1, _STRIP_PIXELS // image.width // remaining) * remaining
        for top in range(0, image.height, rows):
            strip = image.crop((0, top, image.width, min(top + rows, image.height))) if rows < image.height else image
            srgb = _to_srgb(strip)
            reduced = srgb.reduce(remaining) if remaining > 1 else srgb
            pixels[top // remaining : (top + rows) // remaining] = np.asarray(reduced)
        return pixels


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            megapixels = image.width * image.height / 1e6
            if megapixels > MAX_MEGAPIXELS:
                raise InputError(f"{path} has {megapixels:.0f} megapixels; reduce it to {MAX_MEGAPIXELS} or fewer")
            yield image
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; correct the path or restore the file") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path} is not a JPEG, PNG, TIFF, WebP or HEIC picture; export it as one") from None
    except (OSError, SyntaxError, ValueError, EOFError, ImageCms.PyCMSError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}); copy or export it again") from None


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise ValueError("32-bit samples have no agreed range; 8 or 16 bits do")
    grey = image.mode in ("1", "L", "LA")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "CMYK", "LAB"):
        image = image.convert("L" if grey else "RGB")
    if profile:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if source.profile.xcolor_space.strip() == "RGB" and image.mode == "L":
            image = image.convert("RGB")
        image = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    if image.mode != "RGB":
        image = image.convert("RGB")
    return image if alpha is None else Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
