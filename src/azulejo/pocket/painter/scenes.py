"""Pictorial panels: signs, portraits, landscapes and buildings."""

import numpy as np

from azulejo.pocket.painter import shapes
from azulejo.pocket.painter.canvas import DARK, GROUND, LIGHT, MID, Canvas
from azulejo.pocket.painter.shapes import LINE, box, oval, ring

_WAYS = ("RUA", "LARGO", "BECO", "PATIO", "TRAVESSA", "AVENIDA")
_NAMES = ("DO SOL", "DA SE", "NOVA", "DO MAR", "DA GUIA", "DO LILAU", "DA PAZ", "DO MONTE")


def sign(canvas: Canvas) -> None:
    width = canvas.aspect * canvas.rng.uniform(1.1, 1.35)
    canvas.write(str(canvas.rng.choice(_WAYS)), -0.33j, width, 0.55, DARK)
    canvas.stroke(np.array([-width / 2, width / 2 + 0j]), MID, LINE)
    canvas.write(str(canvas.rng.choice(_NAMES)), 0.38j, width, 0.55, DARK)
    _frame(canvas)


def figure(canvas: Canvas) -> None:
    rng = canvas.rng
    _land(canvas, rng.uniform(0.1, 0.5))
    size = rng.uniform(0.22, 0.36)
    head = complex(rng.uniform(-0.2, 0.2), rng.uniform(-0.4, -0.15))
    if rng.random() < 0.5:
        shapes.band(canvas, ring(head, 1.6 * size), GROUND, 0.05)
    canvas.fill(oval(head + 1j * (size + 0.85), 2 * size, 0.9), MID, LINE)
    for fold in np.linspace(-1.4, 1.4, 7):
        hem = head + 1j * (size + 0.15) + np.linspace(0.3, 1, 5) * fold * size + 1j * np.linspace(0, 1.1, 5)
        canvas.stroke(hem, rng.choice([DARK, LIGHT]), 1.5 * LINE)
    canvas.fill(oval(head - 0.15j * size, size, 1.1 * size), DARK)
    canvas.fill(oval(head + 0.12j * size, 0.76 * size, size), GROUND, LINE)
    shapes.beads(canvas, head + size * np.array([-0.32 + 0j, 0.32]), 0.1 * size, DARK)
    canvas.stroke(head + size * np.array([0.05j, -0.1 + 0.4j, 0.05 + 0.42j]), MID, LINE)
    canvas.stroke(head + size * np.array([-0.25 + 0.66j, 0.72j, 0.25 + 0.66j]), DARK, LINE)
    _frame(canvas, chance=0.5)


def landscape(canvas: Canvas) -> None:
    _land(canvas, canvas.rng.uniform(-0.3, 0.1))
    for _ in range(canvas.rng.integers(2, 5)):
        _tree(canvas, complex(canvas.rng.uniform(-1, 1) * canvas.aspect, canvas.rng.uniform(0.3, 0.9)))
    _frame(canvas, chance=0.5)


def architecture(canvas: Canvas) -> None:
    rng = canvas.rng
    _land(canvas, rng.uniform(0.1, 0.4))
    floor, left = rng.uniform(0.55, 0.8), -0.8 * canvas.aspect
    while left < 0.5 * canvas.aspect:
        right, top = left + rng.uniform(0.35, 0.75), rng.uniform(-0.55, 0.1)
        canvas.fill(box(left, top, right, floor), rng.choice([GROUND, LIGHT]), LINE)
        canvas.fill(np.array([left - 0.05, (left + right) / 2 - 0.3j, right + 0.05]) + 1j * top, MID, LINE)
        for x in np.arange(left + 0.12, right - 0.08, 0.2):
            for y in np.arange(top + 0.14, floor - 0.15, 0.28):
                canvas.fill(box(x - 0.04, y, x + 0.04, y + 0.13), DARK)
                canvas.fill(ring(complex(x, y), 0.04), DARK)
        left = right
    _tree(canvas, complex(rng.choice([-0.85, 0.85]) * canvas.aspect, 0.9))
    _frame(canvas, chance=0.5)


def _land(canvas: Canvas, horizon: float) -> None:
    rng, half = canvas.rng, canvas.aspect
    for _ in range(14):
        cloud = oval(complex(rng.uniform(-half, half), rng.uniform(-1, horizon)), rng.uniform(0.2, 0.5), 0.05)
        canvas.fill(cloud, LIGHT, strength=rng.uniform(0.15, 0.7))
    xs = np.linspace(-half, half, 40)
    for depth, level in enumerate(np.linspace(horizon, 0.8, 4)):
        ridge = xs + 1j * (level + rng.uniform(0.05, 0.18) * np.sin(xs * rng.uniform(2, 5) + rng.uniform(0, 6)))
        canvas.fill(np.append(ridge, [half + 1.1j, -half + 1.1j]), (LIGHT, MID)[depth % 2], LINE, rng.uniform(0.3, 0.9))
        for start in rng.choice(ridge, 22) + 1j * rng.uniform(0.03, 0.3, 22):
            hatch = start + np.array([0, complex(*rng.normal((0.1, -0.03), 0.04))])
            canvas.stroke(hatch, rng.choice([DARK, MID, GROUND]), LINE)


def _tree(canvas: Canvas, root: complex) -> None:
    rng = canvas.rng
    height = rng.uniform(0.5, 1.1)
    crown = root - 1j * height + rng.normal(0, 0.06)
    canvas.stroke(np.array([root, crown]), DARK, 0.06 * height)
    for spot in rng.normal(0, 0.16 * height, (34, 2)):
        canvas.fill(ring(crown + complex(*spot), rng.uniform(0.03, 0.09))[::12], rng.choice([DARK, MID, MID, LIGHT]))


def _frame(canvas: Canvas, chance: float = 1.0) -> None:
    if canvas.rng.random() > chance:
        return
    half = canvas.aspect - 0.1
    edge = box(-half, -0.9, half, 0.9)
    shapes.band(canvas, edge, canvas.rng.choice([MID, LIGHT]), 0.15)
    for start, end in zip(edge, edge[1:], strict=False):
        shapes.beads(canvas, np.linspace(start, end, round(abs(end - start) / 0.18) + 1), 0.04, GROUND)
    for corner in edge[:4]:
        shapes.rosette(canvas, corner, 0.2, 8)
