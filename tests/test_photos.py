import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from azulejo.errors import InputError
from azulejo.files.photos import photo_size, read_photo
from azulejo.files.samples import read_samples, write_samples

# The move that stores an upright picture under each EXIF orientation.
STORED = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}
EXACT = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}, "heic": {"quality": -1, "chroma": 444}}


@pytest.fixture(scope="module")
def clean(painted):
    return painted("sign", "none", 64, palette="polychrome", aspect=1.5)


def gap(picture, clean):
    return np.abs(picture.astype(int) - clean).mean()


def swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "heic"])
def test_every_format_is_turned_upright_once(tmp_path, clean, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"photo.{suffix}"
    exif[0x0112] = orientation
    stored = Image.fromarray(clean).transpose(Image.Transpose[STORED[orientation]])
    stored.save(path, exif=exif.tobytes(), **EXACT.get(suffix, {}))
    assert photo_size(path) == (96, 64)
    assert gap(read_photo(path), clean) < 1.5
    assert gap(read_samples(path).values, clean) < 1.5


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "heic"])
def test_profiles_are_converted_to_srgb(tmp_path, clean, suffix):
    path = tmp_path / f"photo.{suffix}"
    Image.fromarray(clean[..., ::-1]).save(path, icc_profile=swapped_profile(), **EXACT.get(suffix, {}))
    assert gap(read_photo(path), clean) < 1.5


@pytest.mark.parametrize(
    ("suffix", "mode"), [("jpg", "CMYK"), ("tiff", "CMYK"), ("png", "RGBA"), ("png", "L"), ("png", "P"), ("png", "LA")]
)
def test_modes_give_the_same_colours(tmp_path, clean, suffix, mode):
    image = Image.fromarray(clean).convert(mode)
    image.save(tmp_path / f"photo.{suffix}", **EXACT.get(suffix, {}))
    assert gap(read_photo(tmp_path / f"photo.{suffix}"), np.array(image.convert("RGB"))) < 1.5


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("channels", [[0], [2, 1, 0]])
def test_sixteen_bits_are_scaled_and_can_be_kept(tmp_path, clean, suffix, channels):
    deep, path = clean[..., channels].astype(np.uint16) * 256 + 77, tmp_path / f"deep.{suffix}"
    cv2.imwrite(path, deep)
    assert gap(read_photo(path), clean[..., channels[::-1]]) < 0.6
    assert (np.atleast_3d(cv2.imread(write_samples(tmp_path / "again.png", read_samples(path)), -1)) == deep).all()


def test_what_is_transparent_becomes_white(tmp_path, clean):
    Image.fromarray(np.dstack([clean, np.zeros((64, 96), np.uint8)])).save(tmp_path / "clear.png")
    assert (read_photo(tmp_path / "clear.png") == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp", "heic"])
def test_a_truncated_photo_is_refused(tmp_path, clean, suffix):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(clean).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=path.name):
        read_photo(path, 8)


def test_a_huge_photo_is_refused_from_its_header(tmp_path):
    Image.new("RGB", (8, 8)).save(path := tmp_path / "huge.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match="400 megapixels"):
        read_photo(path)


@pytest.mark.parametrize("reduction", [1, 2, 8])
def test_a_photo_read_in_strips_is_the_photo_read_whole(tmp_path, monkeypatch, reduction):
    pixels = np.random.default_rng(0).integers(256, size=(203, 101, 4), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "scan.tif")
    whole = read_photo(tmp_path / "scan.tif", reduction)
    monkeypatch.setattr("azulejo.files.photos._STRIP_PIXELS", 2000)
    assert np.array_equal(read_photo(tmp_path / "scan.tif", reduction), whole)
