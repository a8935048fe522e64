"""Repeating ornament. The canvas supplies the symmetry, so each design draws one share of it."""

import numpy as np

from azulejo.pocket.painter import shapes
from azulejo.pocket.painter.canvas import DARK, GROUND, LIGHT, MID, Canvas
from azulejo.pocket.painter.shapes import LINE, band, ring, rosette, star, turn

CORNERS = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)
EDGES = (-1j, 1, 1j, -1)


def floral(canvas: Canvas) -> None:
    rng = canvas.rng
    radius = rng.uniform(0.3, 0.62)
    _medallion(canvas, radius)
    ink, length = rng.choice([MID, LIGHT]), rng.uniform(0.5, 0.7)
    for corner in _share(canvas, CORNERS):
        shapes.tulip(canvas, corner * radius * 0.6, corner * length * (1.25 - radius), ink)
    size, sprig = rng.uniform(0.2, 0.36), rng.random() < 0.5
    for edge in _share(canvas, EDGES):
        if sprig:
            for angle in (-0.8, 0.8, 0):
                shapes.leaf(canvas, edge, -1.3 * size * edge * turn(angle), MID, 0.22, angle / 4)
        else:
            rosette(canvas, edge, size, 8)
    _corners(canvas)
    rosette(canvas, 0, radius, rng.choice([4, 8, 8, 12]))


def scrolls(canvas: Canvas) -> None:
    rng = canvas.rng
    eye = rng.uniform(0.56, 0.76) * turn(rng.uniform(0.33, 0.48))
    reach, side = rng.uniform(0.26, 0.36) * turn(rng.uniform(0, 2 * np.pi)), rng.choice([-1, 1])
    leaves = int(rng.integers(2, 6))
    for edge in _share(canvas, EDGES):
        shapes.scroll(canvas, edge * eye, edge * reach, side, leaves)
        shapes.scroll(canvas, edge * eye.conjugate(), edge * reach.conjugate(), -side, leaves)
    _corners(canvas)
    rosette(canvas, 0, rng.uniform(0.2, 0.42), rng.choice([4, 8]))


def geometric(canvas: Canvas) -> None:
    rng = canvas.rng
    inks = rng.permutation([MID, LIGHT, DARK])
    points, inner = rng.choice([4, 8, 8, 12]), rng.uniform(0.5, 0.8)
    width, size = rng.uniform(0.05, 0.11), rng.uniform(0.3, 0.6)
    for corner in _share(canvas, CORNERS):
        canvas.fill(star(corner, size, 8, 0.72), inks[0], LINE)
        canvas.fill(star(corner, size / 2, 8, 0.72), GROUND, LINE)
    band(canvas, star(0, rng.uniform(1.0, 1.35), rng.choice([2, 4]), rng.choice([0.7, 1.0])), inks[1], width)
    radius = rng.uniform(0.6, 0.92)
    for layer in range(rng.integers(3, 5)):
        outline = star(0, radius, points, inner) * turn(layer % 2 * np.pi / points)
        canvas.fill(outline, (inks[2], GROUND, inks[0], inks[1])[layer], LINE)
        radius *= inner * 0.92


def quadrant(canvas: Canvas, motif: str, corner: complex) -> None:
    """A quarter of a medallion, with a figure on the diagonal: four such tiles close it."""
    rng = canvas.rng
    radius, inward = rng.uniform(0.55, 0.95), -corner / abs(corner)
    lobes, depth = rng.choice([8, 16]), rng.uniform(0, 0.12)
    for extra in (0.16, rng.uniform(1.1, 1.35))[: rng.integers(1, 3)]:
        band(canvas, ring(corner, radius + extra, lobes, depth), rng.choice([MID, LIGHT]), rng.uniform(0.05, 0.13))
    if motif == "geometric":
        for centre, size in ((corner, radius), (-0.2 * corner, 0.55), (-corner, 0.45)):
            for layer, ink in enumerate(rng.permutation([MID, LIGHT, GROUND])):
                canvas.fill(star(centre, size * 0.65**layer, 8, 0.68), ink, LINE)
        return
    rosette(canvas, corner, radius, rng.choice([8, 12, 16]))
    rosette(canvas, -corner, rng.uniform(0.3, 0.55), 8)
    beside = inward * (rng.uniform(-0.05, 0.2) + 1j * rng.uniform(0.68, 0.85))
    if motif == "scroll":
        shapes.scroll(canvas, beside, 0.46 * turn(rng.uniform(0, 2 * np.pi)), rng.choice([-1, 1]), 5)
    else:
        rosette(canvas, beside, rng.uniform(0.25, 0.38), 6)
    shapes.tulip(canvas, corner + inward * (radius + 0.1), inward * (2.1 - radius), rng.choice([MID, LIGHT]))


def scattered(canvas: Canvas, motif: str) -> None:
    """Figures strewn without symmetry, which run over the edges."""
    rng = canvas.rng
    origin = complex(*rng.uniform(-1, 1, 2))
    count = rng.integers(2, 4)
    for row in range(count):
        for column in range(count):
            spot = origin + (column + row / 2 + 1j * row + complex(*rng.normal(0, 0.1, 2))) * 2 / count
            centre = complex((spot.real + 1) % 2 - 1, (spot.imag + 1) % 2 - 1)
            reach = rng.uniform(0.75, 1.05) / count * turn(rng.uniform(0, 2 * np.pi))
            if motif == "scroll":
                shapes.scroll(canvas, centre, 1.1 * reach, rng.choice([-1, 1]), 4)
            elif motif == "geometric":
                canvas.fill(star(centre, 1.1 * abs(reach), 8, 0.7), rng.choice([MID, LIGHT]), LINE)
                canvas.fill(star(centre, 0.5 * abs(reach), 4, 0.6), GROUND, LINE)
            elif rng.random() < 0.4:
                shapes.tulip(canvas, centre - reach, 2.3 * reach, rng.choice([MID, LIGHT]))
            else:
                rosette(canvas, centre, abs(reach), int(rng.integers(5, 9)))


def _share(canvas: Canvas, places: tuple[complex, ...]) -> tuple[complex, ...]:
    return places[:1] if len(canvas.moves) >= 4 else places[:2]


def _medallion(canvas: Canvas, radius: float) -> None:
    rng = canvas.rng
    outline = ring(0, radius + rng.uniform(0.12, 0.4), rng.choice([4, 8]), rng.uniform(0, 0.25))
    kind = rng.integers(4)
    if kind == 0:
        canvas.fill(outline, LIGHT, LINE, 0.7)
    elif kind == 1:
        band(canvas, outline, rng.choice([MID, LIGHT]), rng.uniform(0.04, 0.1))
    elif kind == 2:
        shapes.beads(canvas, outline[::4], 0.04, DARK)


def _corners(canvas: Canvas) -> None:
    size, kind = canvas.rng.uniform(0.22, 0.42), canvas.rng.integers(3)
    for corner in _share(canvas, CORNERS):
        if kind == 0:
            canvas.fill(ring(corner, size, 8, 0.15), MID, LINE)
            canvas.stroke(ring(corner, size * 0.55), GROUND, 2 * LINE)
        else:
            rosette(canvas, corner, size, 8)
