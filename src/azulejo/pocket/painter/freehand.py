"""Ornament with no fixed layout: figures of random kinds, places and colours, repeated under any group.

A network that has seen only `ornament`'s few layouts learns those by heart, and takes poorly to real tiles.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.pocket.painter import palettes, shapes, wear
from azulejo.pocket.painter.canvas import DARK, GROUND, LIGHT, MID, Canvas, Path
from azulejo.pocket.painter.shapes import LINE, ring, star, turn

# The places that some symmetry of the square, or of its wall, leaves where they are.
_CORNERS = (1 + 1j, -1 - 1j, 1 - 1j, -1 + 1j)
_EDGES = (1, 1j, -1, -1j)
_TRIES_FOR_A_GAP, _LEAST_ROOM = 24, 0.06


def paint_freehand(motif: str, group: str, rng: np.random.Generator, side: int) -> NDArray[np.uint8]:
    """A photographed RGB tile with `floral`, `scroll` or `geometric` ornament."""
    glazes = palettes.improvise(rng)
    canvas = Canvas(2 * side, 2 * side, glazes[:4].copy(), rng, group)
    centre = 0 if len(canvas.moves) >= 4 else rng.choice([0, 1 + 1j, 1 + 1j, -1 - 1j])
    canvas.line_scale = rng.uniform(0.35, 1.1)
    for _ in range(rng.integers(3) + 2 * (motif == "geometric")):
        _change_inks(canvas, glazes)
        _frame(canvas, centre if rng.random() < 0.7 else rng.choice(_CORNERS), motif)
    taken: list[tuple[complex, float]] = []
    figures = [(centre, rng.uniform(0.2, 0.95) * (1 + 0.5 * abs(centre)))]
    figures += [(place, rng.uniform(0.15, 0.55)) for place in _distinct(canvas, _CORNERS) if rng.random() < 0.7]
    figures += [(place, rng.uniform(0.12, 0.4)) for place in _distinct(canvas, _EDGES) if rng.random() < 0.45]
    for place, radius in figures:
        if not any(abs(place - other) < 0.01 for other, _ in taken):
            _change_inks(canvas, glazes)
            _medallion(canvas, place, radius, motif)
            taken += [(copy, radius) for copy in _orbit(canvas, place)]
    for _ in range(rng.integers(2, 9) * 8 // max(len(canvas.moves), 3)):
        place, room = _widest_gap(canvas, taken)
        if room < _LEAST_ROOM:
            continue
        _change_inks(canvas, glazes)
        _filler(canvas, place, room, place - centre, motif)
        taken += [(copy, 0.9 * room) for copy in _orbit(canvas, place)]
    drawing = np.asarray(cv2.resize(canvas.pixels, (side, side), interpolation=cv2.INTER_AREA), np.uint8)
    picture = wear.brush(drawing, glazes[GROUND], rng) if rng.random() < 0.7 else drawing.astype(np.float32)
    if rng.random() < 0.35:
        picture = wear.grout(picture, rng, 1)
    return wear.photograph(picture, rng, rng.uniform(0, 1) ** 2)


def _change_inks(canvas: Canvas, glazes: NDArray[np.float64]) -> None:
    canvas.colours[[MID, LIGHT]] = canvas.rng.permutation(glazes[2:])[:2]


def _orbit(canvas: Canvas, place: complex) -> list[complex]:
    return [complex(*(move @ (place.real, place.imag))) for move in canvas.moves]


def _distinct(canvas: Canvas, places: tuple[complex, ...]) -> list[complex]:
    """One of each set of places that the group maps together."""
    return [place for at, place in enumerate(places) if not set(_orbit(canvas, place)) & set(places[:at])]


def _widest_gap(canvas: Canvas, taken: list[tuple[complex, float]]) -> tuple[complex, float]:
    """The best of a few random places, some on an axis or a diagonal, and the radius that fits there."""
    rng = canvas.rng
    places = rng.uniform(-0.92, 0.92, (_TRIES_FOR_A_GAP, 2)) @ np.array([1, 1j])
    places[:4] = places[:4].real * (1 + 1j)
    places[4:7] = places[4:7].real
    room = np.min([np.abs(places - other) - radius for other, radius in taken], axis=0)
    # A figure must also keep clear of its own copies.
    apart = np.abs(np.array([_orbit(canvas, place) for place in places]) - places[:, None]) / 2
    room = np.minimum(room, np.where(apart > 1e-9, apart, np.inf).min(axis=1))
    return complex(places[room.argmax()]), float(min(1.15 * room.max(), 0.45))


def _outline(canvas: Canvas, centre: complex, radius: float, motif: str) -> Path:
    rng = canvas.rng
    if rng.random() < (0.8 if motif == "geometric" else 0.2):
        outline = star(0, radius, rng.choice([2, 4, 4, 8, 8, 12, 16]), rng.choice([rng.uniform(0.45, 0.9), 1]))
    else:
        outline = ring(0, radius, rng.choice([4, 4, 8, 8, 12, 16]), rng.choice([0, *rng.uniform(-0.25, 0.35, 2)]))
    return centre + outline * turn(rng.choice([0, np.pi / 4]))


def _frame(canvas: Canvas, centre: complex, motif: str) -> None:
    """A field, band or string of beads that spans much of the tile."""
    rng = canvas.rng
    outline, ink = _outline(canvas, centre, rng.uniform(0.55, 1.4), motif), rng.choice([DARK, MID, LIGHT])
    kind = rng.integers(4)
    if kind == 0:
        canvas.fill(outline, ink, LINE * rng.integers(2), rng.choice([0.5, 1]))
    elif kind == 1:
        canvas.stroke(outline, ink, rng.uniform(0.015, 0.12))
    else:
        width = rng.uniform(0.03, 0.16)
        shapes.band(canvas, outline, rng.choice([GROUND, MID, LIGHT]), width)
        if kind == 3 and len(outline) > 40:
            shapes.beads(canvas, outline[:: rng.choice([2, 3, 4])], 0.3 * width, DARK)


def _medallion(canvas: Canvas, centre: complex, radius: float, motif: str) -> None:
    """Rings of petals, scrolls or stars, one inside another."""
    rng = canvas.rng
    while radius > 0.05:
        ink = rng.choice([GROUND, DARK, MID, MID, LIGHT, LIGHT])
        if motif == "geometric" or radius < 0.12 or rng.random() < 0.3:
            canvas.fill(_outline(canvas, centre, radius, motif), ink, LINE * rng.choice([0, 0.5, 1]))
        elif radius > 0.45 and rng.random() < 0.6:
            radius = _wreath(canvas, centre, radius, motif)
            continue
        elif motif == "scroll" and radius > 0.3:
            for quarter in range(1 if centre == 0 and len(canvas.moves) == 8 else 4):
                eye = 0.68 * radius * turn(np.pi * (quarter / 2 + 1 / 8))
                shapes.scroll(canvas, centre + eye, -0.45 * eye * turn(0.6), 1, 3)
        else:
            petals, start = rng.choice([4, 8, 8, 12, 16]), rng.choice([0, 0.5])
            girth, bend = rng.uniform(0.9, 2.1) / petals, _swirl(canvas)
            for petal in range(petals):
                shapes.leaf(canvas, centre, radius * turn(2 * np.pi * (petal + start) / petals), ink, girth, bend)
        radius *= rng.uniform(0.45, 0.85)


def _wreath(canvas: Canvas, centre: complex, radius: float, motif: str) -> float:
    """A band of one small figure, repeated. Returns the radius that is left inside it."""
    rng = canvas.rng
    width, (behind, ink) = rng.uniform(0.08, 0.3), rng.permutation([GROUND, DARK, MID, LIGHT])[:2]
    count, girth = 8 * max(1, round(radius / width * rng.uniform(0.5, 1.1))), rng.uniform(0.2, 0.45)
    if rng.random() < 0.7:
        canvas.fill(ring(centre, radius), behind, LINE)
    beaded = rng.random() < 0.25
    for place in range(count // 4 if centre == 0 and len(canvas.moves) == 8 else count):
        outwards = turn(2 * np.pi * place / count)
        middle = centre + (radius - width / 2) * outwards
        if beaded:
            canvas.fill(ring(middle, 0.3 * width)[::4], ink, LINE)
        elif motif == "scroll" and width > 0.14:
            shapes.scroll(canvas, middle, 0.5 * width * outwards, 1, 0)
        else:
            shapes.leaf(canvas, middle - 0.7 * width * outwards, 1.15 * width * outwards, ink, girth)
    canvas.fill(ring(centre, radius - width), rng.choice([GROUND, behind]), LINE)
    return float(radius - width - rng.uniform(0.01, 0.05))


def _swirl(canvas: Canvas) -> float:
    """Petals may bend where no mirror would double them."""
    mirrored = any(np.linalg.det(move) < 0 for move in canvas.moves)
    return 0.0 if mirrored else canvas.rng.uniform(-0.4, 0.4)


def _filler(canvas: Canvas, place: complex, radius: float, outwards: complex, motif: str) -> None:
    rng = canvas.rng
    on_axis = place.imag in (0, place.real)
    reach = radius * turn(np.angle(outwards) + (rng.choice([0, np.pi]) if on_axis else rng.uniform(0, 2 * np.pi)))
    ink, kind = rng.choice([DARK, MID, MID, LIGHT]), rng.random()
    if motif == "geometric":
        corners = star(0, 1, rng.choice([2, 2, 3, 4]), rng.choice([0.45, 0.7, 1])) * turn(rng.integers(8) * np.pi / 4)
        canvas.fill(place + radius * corners, ink, LINE * rng.integers(2))
        canvas.fill(place + radius * corners * rng.uniform(0, 0.7), rng.choice([GROUND, LIGHT]))
    elif motif == "scroll" and kind < 0.85 and radius > 0.1:
        shapes.scroll(canvas, place, 1.1 * reach, rng.choice([-1, 1]), int(rng.integers(6)))
    elif kind < 0.2 and motif == "floral":
        shapes.rosette(canvas, place, radius, int(rng.integers(5, 9)))
    elif kind < 0.45 and radius > 0.15:
        shapes.tulip(canvas, place - reach, 2.2 * reach, rng.choice([MID, LIGHT]))
    else:
        _sprig(canvas, place - reach, 2 * reach, ink, 0 if on_axis else rng.uniform(-0.4, 0.4))


def _sprig(canvas: Canvas, base: complex, reach: complex, ink: int, bend: float) -> None:
    """Pairs of leaves along a stem, or fanned out from its foot."""
    rng = canvas.rng
    pairs, girth, climb = rng.integers(1, 5), rng.uniform(0.12, 0.3), rng.choice([0.1, 0.6])
    along = np.linspace(0, 0.7, 8)
    canvas.stroke(base + reach * (along + 1j * bend * along**2), DARK, LINE)
    for pair in range(pairs):
        height, spread = climb * pair / pairs, 1.2 - 0.8 * pair / pairs
        foot = base + reach * (height + 1j * bend * height**2)
        for side in (-1, 1):
            shapes.leaf(canvas, foot, reach * (0.65 - climb / 2) * turn(side * spread), ink, girth, side * 0.25)
    shapes.leaf(canvas, base + 0.45 * reach, 0.55 * reach, ink, girth, bend)
