"""Choosing the cells that can stand in for a lost one: those whose surroundings look like its own."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from azulejo.geometry.registration import Field, local_mean
from azulejo.geometry.square import MOVES, matrix, move, undoing
from azulejo.walls.elevation import Elevation
from azulejo.walls.wall import Wall

_NEIGHBOURS, _VOTERS = 40, 20
# A voter with less likeness is a guess.
GUESS = 0.4
# A voter that matches this much worse than the best has e times less weight.
_TEMPERATURE, _UNTURNED = 0.07, 0.05
_MOVES = np.array([matrix(name) for name in MOVES], int)


@dataclass(frozen=True)
class Voter:
    # Its number among the elevation's places, and the move that lays it on the lost cell.
    source: int
    move: str
    # The correlation of the two cells' surroundings.
    likeness: float
    weight: float
    # Its lost cell's size in the photo over its own.
    enlargement: float
    # By which its colours are multiplied, for the light around the lost cell.
    gain: Field


class Electorate:
    def __init__(self, elevation: Elevation, wall: Wall) -> None:
        self.places, side = elevation.places, int(np.clip(elevation.side // 16 * 4, 16, 40))
        size = tuple(np.array(elevation.known.shape[::-1]) * side // elevation.side)
        colours, known = (
            cv2.resize(layer.astype(np.float32), size, interpolation=cv2.INTER_AREA)
            for layer in (elevation.pixels, elevation.known)
        )
        known = (known > 0.99).astype(np.float32)
        lab = cv2.cvtColor(colours / 255, cv2.COLOR_RGB2Lab)
        band = local_mean(lab, known, 0.7 + side / 60) - local_mean(lab, known, side / 4)
        # At even contrast, so that a window's bars do not outvote the pattern.
        band *= (known / np.sqrt(local_mean(np.square(band).sum(axis=2), known, side / 2) + 4))[..., None]
        self.strokes, self.known, self.colours = map(elevation.cells, (band, known, colours * known[..., None]))
        self.energy = np.square(self.strokes).sum(axis=3)
        self.lost = elevation.cells(cv2.resize(elevation.lost.astype(np.float32), size, interpolation=cv2.INTER_AREA))
        outlines = elevation.lattice.outline(self.places)
        self.sides = np.linalg.norm(outlines[:, 2] - outlines[:, 0], axis=1)
        self.numbers = np.full(np.ptp(self.places, axis=0) + 3, -1)
        self.origin = self.places.min(axis=0) - 1
        self.numbers[*(self.places - self.origin).T] = np.arange(len(self.places))
        # Plaster and sills match the rim of a loss too, but are not what is wanted in it.
        preferred = {cell.place: 0.08 * cell.is_pattern + 0.04 * cell.is_sound for cell in wall.cells}
        self.preference = np.array([preferred.get(tuple(place), 0) for place in self.places.tolist()])
        self.compared = lru_cache(400)(self._compared)

    def voters_for(self, cell: int, wanted: Field) -> list[Voter]:
        """The best first. Each shows some of the cell that is `wanted`, which is a map like those of `lost`."""
        steps = self.places - self.places[cell]
        # Friezes and borders run along rows and columns.
        weights = (1 + (steps == 0).any(axis=1)) * (0.6 + np.linalg.norm(steps, axis=1)) ** -2.5
        worth = weights * self.known.mean(axis=(1, 2))
        sums, whole = np.zeros((9, len(MOVES), len(self.places)), np.float32), 1e-6
        for near in np.argsort(-worth)[: min(_NEIGHBOURS, np.count_nonzero(worth))]:
            beside = self._numbers_at(self.places + (steps[near] @ _MOVES)[:, None])
            sums += weights[near] * self.compared(int(near))[:, np.arange(len(MOVES))[:, None], beside]
            whole += weights[near] * self.energy[near].sum()
        products, own_energy, their_energy = sums[:3]
        likeness = products / np.sqrt(own_energy * their_energy + 1e-6) * (own_energy / whole).clip(0, 1) ** 0.2
        shown = self._moved_back(wanted) @ self.known.reshape(len(self.places), -1).T
        shown /= wanted.sum() + 1e-6
        # A cell that is smaller in the photo would have to be stretched.
        scores = likeness - 0.25 * np.log(self.sides[cell] / self.sides).clip(0) - 0.08 * (1 - shown) + self.preference
        # Relief is lit from one side, so a tile that lies the same way is the better copy.
        scores[0] += _UNTURNED
        scores[shown < 0.1] = -np.inf
        best = np.unravel_index(np.argsort(-scores, axis=None)[:_VOTERS], scores.shape)
        gains = (sums[3:6] + 1) / (sums[6:] + 1)
        return [
            Voter(
                int(source),
                list(MOVES)[way],
                float(likeness[way, source]),
                float(np.exp((scores[way, source] - scores.max()) / _TEMPERATURE)),
                float(self.sides[cell] / self.sides[source]),
                gains[:, way, source],
            )
            for way, source in zip(*best, strict=True)
            if np.isfinite(scores[way, source])
        ]

    def _numbers_at(self, places: NDArray[np.intp]) -> NDArray[np.intp]:
        """-1 where the photo shows no such cell."""
        return np.asarray(
            self.numbers[*np.moveaxis((places - self.origin).clip(0, np.array(self.numbers.shape) - 1), -1, 0)]
        )

    def _compared(self, cell: int) -> Field:
        """Sums over what this cell and every cell under every move both show, as (sum, move, other cell).

        They are the strokes' product, each one's energy, and each one's three colours. A last column of zeros stands
        for no cell.
        """
        count, known = len(self.places), self._moved_back(self.known[cell])
        all_known = self.known.reshape(count, -1).T
        sums = [
            self._moved_back(self.strokes[cell]) @ self.strokes.reshape(count, -1).T,
            self._moved_back(self.energy[cell]) @ all_known,
            known @ self.energy.reshape(count, -1).T,
            *(self._moved_back(self.colours[cell, ..., channel]) @ all_known for channel in range(3)),
            *np.moveaxis(known @ self.colours.reshape(count, -1, 3), (2, 0), (0, 2)),
        ]
        # Only what shows the same thing says anything about the light.
        alike = (sums[0] / np.sqrt(sums[1] * sums[2] + 1e-6)).clip(0.03) ** 2
        return np.pad(np.array([*sums[:3], *(alike * own for own in sums[3:])]), ((0, 0), (0, 0), (0, 1)))

    @staticmethod
    def _moved_back(cell: Field) -> Field:
        return np.array([move(cell, undoing(name)).ravel() for name in MOVES])
