"""Walls laid from the real tiles, whose joints are known."""

from collections.abc import Iterator

import cv2
import numpy as np
from common import real_tiles

from azulejo.files.png import Picture
from azulejo.geometry import quads, tolerant, warp
from azulejo.geometry.lattice import Lattice
from azulejo.geometry.laying import default_laying, module
from azulejo.report.wall import Wall

PHOTO = (1600, 1200)


def laid_walls(count: int, seed: int) -> Iterator[tuple[str, Picture, Lattice, tuple[int, int]]]:
    """Each with a name, its true lattice, and its columns and rows. Every fourth is as `azulejo wall` writes it."""
    tiles = [(row, tile) for row, tile in real_tiles(256) if row.id.startswith("tile") and len(tile) == tile.shape[1]]
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        row, tile = tiles[rng.integers(len(tiles))]
        group, (columns, rows) = (
            tolerant.settle(tolerant.move_scores(tile), row.symmetry),
            rng.integers(4, 17, 2).tolist(),
        )
        printed, grey = number % 4 == 3, rng.uniform(60, 235)
        grout = (2, (217, 212, 199)) if printed else (rng.uniform(1, 5), (int(grey), int(0.97 * grey), int(0.9 * grey)))
        wall = Wall(rows, columns, 140, *grout)
        picture = wall.laid(tile, module(default_laying(group, True), group), 30)
        pitch, joint = np.array([140 + wall.grout, wall.grout]) * 30 / 25.4
        lattice = Lattice(np.eye(3)).rescaled(pitch, (-joint / 2, -joint / 2))
        if not printed:
            picture, lattice = _photographed(picture, lattice, rng)
        yield f"{row.id}, {columns} x {rows}", picture, lattice, (columns, rows)


def _photographed(wall: Picture, lattice: Lattice, rng: np.random.Generator) -> tuple[Picture, Lattice]:
    """On plaster, turned by up to 30 degrees each way, in light that falls off by up to a half."""
    corners = quads.rectangle(*wall.shape[1::-1])
    turn = np.radians([*rng.uniform(-30, 30, 2), rng.uniform(-8, 8)])
    in_space = np.pad((corners - corners.mean(0)) / corners.max(), ((0, 0), (0, 1)))
    seen = cv2.projectPoints(in_space, turn, np.array([0, 0, 1.3]), np.eye(3), np.zeros(4))[0][:, 0]
    seen = (seen - seen.mean(0)) * rng.uniform(0.85, 1.25) * (PHOTO / np.ptp(seen, axis=0)).min() + np.array(PHOTO) / 2
    plaster = rng.uniform(120, 220) * rng.uniform(0.92, 1, 3)
    large = cv2.warpPerspective(
        wall,
        quads.homography(corners - 0.5, 2 * seen - 0.5),
        (2 * PHOTO[0], 2 * PHOTO[1]),
        borderValue=plaster.tolist(),
    )
    light = cv2.resize(rng.uniform(0.55, 1.1, (3, 3)), PHOTO, interpolation=cv2.INTER_CUBIC)[..., None]
    photo = (warp.resize(np.asarray(large), PHOTO) * light + rng.normal(0, 3, (*PHOTO[::-1], 1))).clip(0, 255)
    saved = cv2.imencode(".jpg", photo.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR)), Lattice(quads.homography(corners, seen) @ lattice.mapping)


def is_true_cell(outline: quads.Quad, lattice: Lattice, extent: tuple[int, int]) -> bool:
    place = np.floor(lattice.to_wall(outline.mean(axis=0)))
    return bool(((place >= 0) & (place < extent)).all() and quads.overlap(outline, lattice.outline(place)) >= 0.85)
