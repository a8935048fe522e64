"""Views of a photo's wall from straight in front."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from azulejo.files.png import Picture
from azulejo.geometry import quads, warp
from azulejo.geometry.lattice import Array, Size
from azulejo.geometry.shape import true_shape
from azulejo.walls.lines import find_lines, vanishing_points

_LINES_SIDE = 800


@dataclass(frozen=True)
class View:
    # From the view's pixels to the photo's.
    mapping: Array
    size: Size

    def scaled(self, factor: float) -> "View":
        width, height = (max(16, round(side * factor)) for side in self.size)
        return View(self.mapping @ np.diag([1 / factor, 1 / factor, 1]), (width, height))

    def of(self, picture: Picture) -> Picture:
        """Also of a mask or a map, as long as it is 8-bit."""
        middle = quads.transform(quads.rectangle(1, 1) + np.array(self.size) / 2, self.mapping)
        shrinking = quads.area(middle * 100) ** 0.5 / 100
        size = np.array(picture.shape[1::-1])
        reduced = np.maximum(np.rint(size / shrinking), 1).astype(int) if shrinking > 1.2 else size
        # OpenCV puts whole numbers at the pixels' centres.
        to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
        mapping = np.linalg.inv(to_centres) @ np.diag([*reduced / size, 1]) @ self.mapping @ to_centres
        source = picture if reduced is size else warp.resize(picture, tuple(reduced))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return np.asarray(cv2.warpPerspective(source, mapping, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def likely_views(picture: Picture) -> list[View]:
    """For each two families of lines that could be a wall's joints, the view in which they are upright and level.

    The families with the most lines come first. In the middle, a view's pixels are about as large as the photo's.
    """
    size = picture.shape[1], picture.shape[0]
    scale = min(1, _LINES_SIDE / max(size))
    lines = find_lines(warp.resize(picture, warp.within(size, _LINES_SIDE)))
    points = [point * (1, 1, scale) for point in vanishing_points(lines, scale * max(size) / 2)]
    return [view for pair in combinations(points, 2) if (view := _facing(*pair, size))]


def around(mapping: Array, photo: Size) -> View:
    """The part of a plane that the photo shows. The mapping's origin is in sight, and its unit is about a pixel."""
    seen = np.stack(np.meshgrid(*(np.linspace(0, side, 40) for side in photo)), axis=-1).reshape(-1, 2)
    backwards = np.linalg.inv(mapping / mapping[2, 2])
    # Towards the horizon there is ever more of the plane, in ever fewer pixels.
    near = seen[seen @ backwards[2, :2] + backwards[2, 2] > 0.55]
    on_plane = quads.transform(near, backwards).clip(-max(photo), max(photo))
    (left, top), (width, height) = np.floor(on_plane.min(axis=0)), np.ptp(on_plane, axis=0) + 2
    return View(mapping @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]]), (int(width), int(height)))


def _facing(first: Array, second: Array, photo: Size) -> View | None:
    """None if lines to these two vanishing points cannot be at right angles."""
    across, down = sorted((point / np.hypot(*point[:2]) for point in (first, second)), key=lambda point: -abs(point[0]))
    if abs(across[:2] @ down[:2]) > 0.7:
        return None
    centred = np.column_stack([across * np.sign(across[0]), down * np.sign(down[1]), [0, 0, 1]])
    mapping = np.array([[1, 0, photo[0] / 2], [0, 1, photo[1] / 2], [0, 0, 1]]) @ centred
    ratio, skew = true_shape(quads.transform(quads.rectangle(100, 100) - 50, mapping), photo)
    return around(mapping @ np.diag([ratio**-0.5, ratio**0.5, 1]), photo) if abs(skew) < 0.35 else None
