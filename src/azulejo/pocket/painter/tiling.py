"""Painted walls whose joints are known, with the painted lines that can be mistaken for joints."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry import laying
from azulejo.geometry.square import MOVES, move
from azulejo.pocket.painter import wear
from azulejo.pocket.painter.tile import brushwork, random_design

Field = NDArray[np.float32]
_ORNAMENT_SIDE = 256
# Walls are drawn this much larger and then reduced, as most joints are narrower than two pixels.
_FINE = 2


def ornament(rng: np.random.Generator) -> NDArray[np.uint8]:
    """A square of paint with no joint in it."""
    picture = brushwork(random_design(rng, rng.random() < 0.2), rng, _ORNAMENT_SIDE).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        picture[:] = picture[tuple(rng.integers(_ORNAMENT_SIDE, size=2))]
    if rng.random() < 0.55:
        picture = _with_straight_lines(picture, rng)
    if rng.random() < 0.3:
        # Moulded ornament, lit from one side.
        heights = cv2.GaussianBlur(picture.mean(2).astype(np.float32), (0, 0), rng.uniform(0.8, 2.5))
        shading = np.tensordot(rng.normal(0, 2, 2), np.gradient(heights), 1)
        picture = (picture + shading[..., None]).clip(0, 255).astype(np.uint8)
    return picture


def _with_straight_lines(picture: NDArray[np.uint8], rng: np.random.Generator) -> NDArray[np.uint8]:
    """Frames, stems on the axes, bars, rings and halves, in the picture's own colours or in others."""
    middle = _ORNAMENT_SIDE // 2
    for _ in range(rng.integers(1, 6)):
        own = picture[tuple(rng.integers(_ORNAMENT_SIDE, size=2))]
        colour = (own if rng.random() < 0.6 else rng.integers(0, 256, 3) * rng.uniform(0.3, 1)).tolist()
        width, reach = int(np.exp(rng.uniform(0.7, 2.8))), int(rng.integers(middle // 3, middle - 4))
        shapes = np.zeros(picture.shape[:2], np.uint8)
        match rng.choice(["frame", "stem", "bar", "ring", "half"]):
            case "frame":
                cv2.rectangle(shapes, (middle - reach,) * 2, (middle + reach,) * 2, 255, width)
            case "stem":
                cv2.line(shapes, (middle, middle - reach), (middle, middle - int(rng.integers(reach))), 255, width)
            case "bar":
                across = int(rng.integers(middle))
                cv2.line(shapes, (across, middle - reach), (across, middle), 255, width)
            case "ring":
                cv2.circle(shapes, (middle, middle), max(reach, int(rng.integers(2 * middle)) % middle), 255, width)
            case "half":
                cv2.ellipse(picture, (middle, middle), (reach, reach), 0, -90, 90, colour, -1)
        everywhere = np.max([move(shapes, name) for name in MOVES], axis=0)
        cover = cv2.GaussianBlur(everywhere, (0, 0), rng.uniform(0.4, 1.2))[..., None] / 255
        picture = (picture * (1 - cover) + np.array(colour) * cover).astype(np.uint8)
    return picture


def wall_with_joints(
    ornaments: Sequence[NDArray[np.uint8]], rng: np.random.Generator, side: int
) -> tuple[NDArray[np.uint8], Field]:
    """A square photo of a wall from nearly in front, and each pixel's distance in x and in y from the nearest joint."""
    fine, tile = _FINE * side, _FINE * np.exp(rng.uniform(np.log(15), np.log(190)))
    # One in eight is paint alone, and one in eight as regular as a picture made on a computer.
    jointed, by_hand = rng.random() > 0.125, rng.uniform(0.2, 1) * (rng.random() > 0.125)
    # Old tiles are chipped, and lie in wide joints.
    age = rng.uniform(0.3, 1) * (by_hand > 0 and rng.random() < 0.3)
    skew = np.eye(2) * rng.uniform(0.85, 1.15, 2) + (1 - np.eye(2)) * rng.normal(0, rng.choice([0.01, 0.06]), (2, 2))
    places = (np.indices((fine, fine)).T @ skew / tile + rng.uniform(8, 16, 2)).astype(np.float32)
    cells = np.floor(places).astype(np.intp) % 32

    def of_each_tile(deviation: float, count: int) -> Field:
        return rng.normal(0, deviation * by_hand * jointed, (32, 32, count)).astype(np.float32)[*cells.T].swapaxes(0, 1)

    def noise(grain: float) -> Field:
        return wear.smooth_noise(rng, fine, fine, max(2, int(fine / grain)))

    picture = _painted(ornaments, rng, places + of_each_tile(0.015, 2), cells, tile)
    picture *= 1 + of_each_tile(0.05, 1) + of_each_tile(0.015, 3)
    if not jointed and rng.random() < 0.4:
        # Stone or plaster.
        picture[:] = picture.mean(axis=(0, 1)) + rng.uniform(0, 30) * noise(rng.uniform(2, 8))[..., None]
    if rng.random() < 0.3 + age:
        picture += rng.uniform(0, 14) * noise(rng.uniform(2, 12))[..., None]
    # From the nearest joint, with its sign, in pixels.
    offsets = (places - np.rint(places)) * np.float32(tile)
    if jointed:
        wavering = 0.002 * by_hand * noise(tile / 6) + 0.005 * age * noise(tile / 4)
        edges = offsets + tile * (of_each_tile(0.004 + 0.012 * age, 2) + wavering[..., None])
        width = max(0.5, tile * (np.exp(rng.uniform(np.log(0.002), np.log(0.035))) + 0.03 * age))
        unevenness = 1 + 0.35 * by_hand * (noise(tile) + noise(tile / 5))
        picture = _grouted(picture, edges, rng, tile, np.float32(width) * unevenness.clip(0.1))
    distances = np.abs(offsets[_FINE // 2 :: _FINE, _FINE // 2 :: _FINE] - 0.5) / _FINE + (0 if jointed else side)
    reduced = np.asarray(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), np.float32)
    return _photographed(reduced, rng), distances


def _painted(
    ornaments: Sequence[NDArray[np.uint8]],
    rng: np.random.Generator,
    places: Field,
    cells: NDArray[np.intp],
    tile: float,
) -> Field:
    """One ornament over one tile or several, with the joints at its edge or through its middle; or a mixed wall."""
    span = rng.choice([0.5, 1, 2, 3, 5], p=[0.04, 0.5, 0.3, 0.08, 0.08] if tile < 200 else [0.1, 0.6, 0.3, 0, 0])
    side = int(np.clip(span * tile, 16, 3 * _ORNAMENT_SIDE))
    block = laying.module(str(rng.choice(["repeat", "rotate", "mirror"])), "diag")
    within = np.asarray((places / span + rng.choice([0, 0.5], p=[0.7, 0.3])) * side - 0.5, np.float32)
    layers = []
    for choice in rng.integers(len(ornaments), size=rng.choice([1, 3], p=[0.8, 0.2])):
        paint = cv2.resize(ornaments[choice], (side, side), interpolation=cv2.INTER_AREA)
        layers.append(cv2.remap(laying.wall(paint, block), within, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))
    chosen = rng.integers(len(layers), size=(32, 32))[*cells.T].T
    return np.choose(chosen[..., None], layers).astype(np.float32)


def _grouted(picture: Field, edges: Field, rng: np.random.Generator, tile: float, half: Field) -> Field:
    """With grout where `edges` is within `half` a joint's width of 0, and light and shade on the tiles' rims."""
    rounding, rim = tile * rng.uniform(0, 0.06) * rng.integers(2), max(1.0, tile * rng.uniform(0.003, 0.02))
    beyond = np.abs(edges) - half[..., None]
    depth = rounding - np.linalg.norm((rounding - beyond).clip(0), axis=2) + (beyond.min(2) - rounding).clip(0)
    if rng.random() < 0.3:
        # The paint stops short of the edge.
        bare = np.quantile(picture[::8, ::8], 0.9, axis=(0, 1))
        picture += (bare - picture) * (rng.uniform(0.3, 1) * (2 - depth / rim).clip(0, 1))[..., None]
    slopes = np.sign(edges) * np.exp(-beyond.clip(0) / rim)
    picture *= (1 + slopes @ rng.normal(0, 0.15, 2) * (rng.random() < 0.6))[..., None]
    grout = rng.uniform(15, 245) * (1 + rng.uniform(0, 0.2) * np.array([1, 0, -1.5]))
    shadows = (edges / half[..., None] * (beyond < 0)) @ rng.normal(0, 0.25, 2)
    grout = grout * (1 + (half.T / half.mean() - 1) * rng.uniform(0, 0.7) + shadows)[..., None]
    cover = (0.5 - depth).clip(0, 1) * rng.choice([1, rng.uniform(0.25, 1)])
    return np.asarray(picture + (grout - picture) * cover[..., None], np.float32)


def _photographed(picture: Field, rng: np.random.Generator) -> NDArray[np.uint8]:
    soft = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.2, rng.choice([0.7, 1.5])))
    sharpened = soft + rng.uniform(0, 1.2) * rng.integers(2) * (soft - cv2.GaussianBlur(soft, (0, 0), 1.2))
    photo = wear.photograph(sharpened.clip(0, 255) * np.float32(rng.uniform(0.45, 1.15)), rng, rng.random())
    saved = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 100))])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR), np.uint8)
