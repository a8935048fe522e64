"""Outlines, and the small figures that ornament is built from."""

import numpy as np

from azulejo.pocket.painter.canvas import DARK, GROUND, LIGHT, MID, Canvas, Path

LINE = 0.022


def turn(angle: float) -> complex:
    return complex(np.exp(1j * angle))


def ring(centre: complex, radius: float, lobes: int = 0, depth: float = 0.0) -> Path:
    angles = np.linspace(0, 2 * np.pi, 97)
    return np.asarray(
        centre + radius * (1 - depth + depth * np.abs(np.cos(lobes * angles / 2))) * np.exp(1j * angles), complex
    )


def oval(centre: complex, across: float, tall: float) -> Path:
    circle = ring(0, 1)
    return np.asarray(centre + across * circle.real + 1j * tall * circle.imag, complex)


def box(left: float, top: float, right: float, bottom: float) -> Path:
    xs, ys = [left, right, right, left, left], [top, top, bottom, bottom, top]
    return np.array([complex(x, y) for x, y in zip(xs, ys, strict=True)])


def star(centre: complex, radius: float, points: int, inner: float) -> Path:
    steps = np.arange(2 * points + 1)
    return np.asarray(centre + radius * np.where(steps % 2, inner, 1) * np.exp(1j * np.pi * steps / points), complex)


def leaf(canvas: Canvas, base: complex, reach: complex, ink: int, girth: float = 0.25, bend: float = 0.0) -> None:
    along = np.linspace(0, 1, 14)
    spine = along + 1j * bend * along**2
    half = 1j * girth * np.sin(np.pi * along**1.2) ** 0.9
    canvas.fill(base + reach * np.concatenate([spine + half, (spine - half)[::-1]]), ink, LINE * (ink != DARK))
    if abs(reach) > 0.28:
        canvas.stroke(base + reach * spine[1:10], DARK if ink == LIGHT else GROUND, LINE)


def rosette(canvas: Canvas, centre: complex, radius: float, petals: int) -> None:
    inks = canvas.rng.permutation([MID, LIGHT, canvas.rng.choice([DARK, MID])])
    girth = canvas.rng.uniform(1.2, 2.0) / petals
    for layer in range(2 if radius > 0.3 else 1):
        for petal in range(petals):
            reach = radius * 0.62**layer * turn(2 * np.pi * (petal + layer / 2) / petals)
            leaf(canvas, centre, reach, inks[layer], girth)
    canvas.fill(ring(centre, radius * 0.24), GROUND, LINE)
    canvas.fill(ring(centre, radius * 0.13), inks[2])


def tulip(canvas: Canvas, base: complex, reach: complex, ink: int) -> None:
    head = base + 0.45 * reach
    canvas.stroke(np.array([base, head]), DARK, 1.5 * LINE)
    for side in (-1, 1):
        leaf(canvas, base + 0.1 * reach, 0.42 * reach * turn(side * 0.9), MID, 0.2, side * 0.25)
        leaf(canvas, head, 0.45 * reach * turn(side * 0.45), ink, 0.22, side * 0.35)
    leaf(canvas, head, 0.55 * reach, MID + LIGHT - ink, 0.24)


def scroll(canvas: Canvas, eye: complex, reach: complex, side: int, leaves: int) -> None:
    """A tapering spiral that winds from `eye + reach` into `eye`."""
    along = np.linspace(0, 1, 48)
    spokes = reach * (1 - 0.86 * along**0.8) * np.exp(1j * side * along * 3 * np.pi)
    for at in np.linspace(2, 24, leaves).astype(int):
        leaf(canvas, eye + spokes[at], 0.6 * spokes[at] * turn(side * 0.9), MID + at % 2, 0.26, side * 0.3)
    half = (0.008 + 0.1 * abs(reach) * np.sin(np.pi * along**0.6)) * spokes / np.abs(spokes)
    canvas.fill(eye + np.concatenate([spokes + half, (spokes - half)[::-1]]), MID, LINE)
    canvas.fill(ring(eye + spokes[-1], 0.17 * abs(reach)), DARK)


def band(canvas: Canvas, path: Path, ink: int, width: float) -> None:
    canvas.stroke(path, DARK, width + 2 * LINE)
    canvas.stroke(path, ink, width)


def beads(canvas: Canvas, path: Path, radius: float, ink: int) -> None:
    for centre in path:
        canvas.fill(ring(centre, radius)[::8], ink)
