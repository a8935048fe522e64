"""The painted sample collection. `python -m azulejo.pocket.samples FOLDER` paints it again."""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from azulejo.files.atomic import replacing, write_text
from azulejo.files.png import Picture, write_png
from azulejo.files.spreadsheet import as_csv
from azulejo.geometry import quads, warp
from azulejo.geometry.laying import Module, wall
from azulejo.geometry.square import class_of
from azulejo.pocket.painter import wear
from azulejo.pocket.painter.tile import Design, paint

BLUE = "blue and white"
_PHOTO = (400, 340)
_TILES = [
    ("reference", Design("floral", BLUE, "d4")),
    ("reference", Design("scroll", BLUE, "diag")),
    *(("test", Design(motif, BLUE, "d4")) for motif in ("scroll", "geometric")),
    *(("test", Design(motif, BLUE)) for motif in ("figure", "landscape", "architecture")),
    ("test", Design("sign", BLUE, aspect=1.5)),
    *(
        ("train", Design(motif, BLUE, group))
        for motif in ("floral", "scroll", "geometric")
        for group in ("d4", "d4", "antidiag")
    ),
    *(("train", Design("floral", BLUE, group)) for group in ("d4", "diag", "none")),
    ("train", Design("floral", "blue and yellow", "d4")),
    *(("train", Design(motif, BLUE)) for motif in ("figure", "landscape", "landscape", "architecture")),
    *(("train", Design("sign", BLUE, aspect=aspect)) for aspect in (1.5, 1.0)),
]
_MOSAICS = [
    (role, Design("geometric", "dark polychrome", group))
    for role in ("train", "test")
    for group in ("d4", "diag", "none")
]
# A tile's seed is its place in the sheet, so more go at the end.
_MORE_TILES = [
    *(("test", Design("floral", BLUE, group)) for group in ("d4", "d4", "diag", "antidiag", "none")),
    ("test", Design("geometric", BLUE, "d4")),
    *(("test", Design("scroll", BLUE, group)) for group in ("antidiag", "d4")),
    *(("validation", Design(motif, BLUE, "d4")) for motif in ("floral", "scroll", "geometric")),
]


def photograph(
    tile: Picture, rng: np.random.Generator, size: tuple[int, int] = _PHOTO, turn: float = 0.0, tilt: float = 0.03
) -> tuple[Picture, quads.Quad]:
    """The tile on a plain wall, seen at an angle, and its corners there."""
    height, width = tile.shape[:2]
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    outline = (quads.rectangle(width, height) - (width / 2, height / 2)) @ rotation
    outline /= 1 + outline @ rng.normal(0, tilt, (2, 1)) / (height / 2)
    corners = outline * 0.86 * (np.array(size) / 2 / np.abs(outline).max(axis=0)).min() + np.array(size) / 2
    light = np.linspace(0.9, 1.1, size[0])[:, None] * rng.uniform(70, 150) * rng.uniform(0.9, 1.1, 3)
    wall = np.clip(light + rng.normal(0, 1.5, (size[1], size[0], 1)), 0, 255)
    mapping = quads.homography(quads.rectangle(width, height) - 0.5, corners - 0.5)
    laid, cover = (
        cv2.warpPerspective(layer, mapping, size)
        for layer in (tile.astype(np.float32), np.ones((height, width), np.float32))
    )
    return np.rint(laid + wall * (1 - cover[..., None])).clip(0, 255).astype(np.uint8), corners


def photograph_wall(
    tile: Picture, block: Module, rng: np.random.Generator, size: tuple[int, int] = (640, 480)
) -> tuple[Picture, list[quads.Quad]]:
    """Part of a grouted wall of this tile in perspective, and the corners of all its tiles."""
    side, across = len(tile), 8
    grouted = tile.copy()
    grouted[[0, -1]] = grouted[:, [0, -1]] = rng.uniform(110, 170)
    seen = (quads.rectangle(4.6, 4.6 * size[1] / size[0]) + 1.7 + rng.uniform(-0.45, 0.45, (4, 2))) * side
    to_photo = quads.homography(seen, quads.rectangle(*size))
    cells = [quads.transform((quads.rectangle(1, 1) + place) * side, to_photo) for place in np.ndindex(across, across)]
    return wear.photograph(warp.rectify(wall(grouted, block, across), seen, size).astype(np.float32), rng, 0.4), cells


def write_samples(folder: Path) -> None:
    rows = []
    parts = (("azulejo", _TILES), ("mosaic", _MOSAICS), ("azulejo", _MORE_TILES))
    entries = [(domain, *entry) for domain, own in parts for entry in own]
    for number, (domain, role, design) in enumerate(entries, 1):
        rng, name = np.random.default_rng([2, number]), f"{design.motif}-{number:02}"
        photo, corners = photograph(paint(design, rng, 288, harshness=0.35), rng)
        mask = ""
        if number == 1:
            photo, mask = _chipped(photo, corners, folder / f"photos/{name}.mask.png"), f"photos/{name}.mask.png"
        with replacing(folder / f"photos/{name}.jpg") as scratch:
            Image.fromarray(photo).save(scratch, "JPEG", quality=88)
        caption = f"{design.palette} {domain}, {design.motif}"
        outline = " ".join(f"{value:.1f}" for value in corners.ravel())
        rows.append(
            [
                name,
                f"photos/{name}.jpg",
                outline,
                class_of(design.group),
                design.motif,
                domain,
                role,
                caption,
                mask,
                "Synthetic: drawn by azulejo's painter",
            ]
        )
    header = ["id", "image", "corners", "symmetry", "motif", "domain", "role", "caption", "mask", "credit"]
    write_text(folder / "annotations.csv", as_csv(header, rows))


def _chipped(photo: Picture, corners: quads.Quad, mask_path: Path) -> Picture:
    """A loss of glaze, for the sample study to restore."""
    chip = np.array([[0.14, 0.2], [0.26, 0.13], [0.36, 0.2], [0.33, 0.31], [0.24, 0.37], [0.15, 0.31]])
    outline = quads.transform(chip, quads.homography(quads.rectangle(1, 1), corners)).round().astype(np.int32)
    lost = cv2.fillPoly(np.zeros_like(photo), [outline], (255, 255, 255))
    write_png(mask_path, np.asarray(cv2.dilate(lost, np.ones((5, 5))), np.uint8))
    return np.where(lost, (176, 150, 118), photo).astype(np.uint8)


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
