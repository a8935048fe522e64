"""From a picture's own colour space to sRGB."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageCms

_SPACES = {"RGB": "RGB", "CMYK": "CMYK", "LAB": "Lab", "L": "GRAY"}
# Codes of ITU-T H.273: sRGB's own or unstated primaries, and the two curves of high dynamic range.
_PLAIN_PRIMARIES, _HDR_CURVES = (0, 1, 2), (16, 18)
_SRGB = [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]]


def to_srgb(image: Image.Image, info: dict[Any, Any]) -> Image.Image:
    """On white. `info` is that of the file that the pixels are from."""
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    profile, mode = _fitting_profile(image.mode, info), _working_mode(image.mode)
    if profile and profile.profile.xcolor_space.strip() == "RGB":
        mode = "RGB"
    image = image if image.mode == mode else image.convert(mode)
    if profile:
        image = ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    image = image if image.mode == "RGB" else image.convert("RGB")
    if not profile and (nclx := info.get("nclx_profile")) and nclx["color_primaries"] not in _PLAIN_PRIMARIES:
        image = _from_primaries(image, nclx)
    return image if alpha is None else Image.composite(image, Image.new("RGB", image.size, "white"), alpha)


def colour_remarks(image: Image.Image) -> list[str]:
    """What the file says of its colours that `to_srgb` does not follow."""
    unfit = image.info.get("icc_profile") and not _fitting_profile(image.mode, image.info)
    hdr = image.info.get("nclx_profile", {}).get("transfer_characteristics") in _HDR_CURVES
    return ["its colour profile is damaged or is for other pixels than these, so it is taken as sRGB"] * bool(unfit) + [
        "its high dynamic range is not read, so it looks flat; export it as an ordinary JPEG"
    ] * hdr


def _working_mode(mode: str) -> str:
    return mode if mode in _SPACES else "L" if mode.startswith(("1", "L", "I")) else "RGB"


def _fitting_profile(mode: str, info: dict[Any, Any]) -> ImageCms.ImageCmsProfile | None:
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(info.get("icc_profile") or b""))
    except OSError:
        return None
    own = _SPACES[_working_mode(mode)]
    return profile if profile.profile.xcolor_space.strip() in (own, own.replace("GRAY", "RGB")) else None


def _from_primaries(image: Image.Image, nclx: dict[str, Any]) -> Image.Image:
    """HEIF may name its gamut by four chromaticities in place of a profile."""
    given = [[nclx[f"color_primary_{name}_{axis}"] for axis in "xy"] for name in ("red", "green", "blue", "white")]
    levels = np.arange(256, dtype=np.float32) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    mixed = linear[np.asarray(image)] @ np.linalg.solve(_to_xyz(_SRGB), _to_xyz(given)).T.astype(np.float32)
    return Image.fromarray(np.searchsorted((linear[1:] + linear[:-1]) / 2, mixed).astype(np.uint8))


def _to_xyz(chromaticities: list[list[float]]) -> Any:
    *primaries, white = (np.array([x, y, 1 - x - y]) / y for x, y in chromaticities)
    return np.transpose(primaries) * np.linalg.solve(np.transpose(primaries), white)
