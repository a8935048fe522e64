"""Restoring a patterned wall in a photo, from the wall's own cells."""

from dataclasses import dataclass

import cv2
import numpy as np

from azulejo.files.masks import Mask
from azulejo.files.origins import Origins, origins_of
from azulejo.geometry.registration import Field
from azulejo.walls.filling import fill
from azulejo.walls.losses import propose_wall_losses
from azulejo.walls.order import Item, workshop_order
from azulejo.walls.survey import Survey, flooded, wall_around


@dataclass(frozen=True)
class Restored:
    colours: Field
    origins: Origins
    # None for a single tile, and empty for a wall whose joints do not show.
    order: list[Item] | None = None


def restored_wall(colours: Field, lost: Mask | None) -> Restored | None:
    """None if no patterned wall surrounds the loss. With no mask, one is proposed, which may be empty."""
    nothing = np.zeros(colours.shape[:2], bool)
    if not (
        found := wall_around(np.asarray(cv2.convertScaleAbs(colours), np.uint8), nothing if lost is None else lost)
    ):
        return None
    lost = propose_wall_losses(found, nothing.shape) if lost is None else lost
    return filled_wall(colours, lost, found) if lost.any() else Restored(colours, origins_of(lost, lost), [])


def filled_wall(colours: Field, lost: Mask, found: Survey) -> Restored:
    elevation = found.elevation(lost)
    filling, mended = fill(colours, lost, found, elevation), colours.copy()
    copied, unfilled = lost.copy(), lost.copy()
    mended[lost], copied[lost], unfilled[lost] = filling.colours.clip(0, 255), filling.copied, ~filling.filled
    if unfilled.any():
        mended[unfilled] = flooded(np.asarray(cv2.convertScaleAbs(mended), np.uint8), unfilled)[unfilled]
    order = workshop_order(colours, found.wall, found.scale, elevation, filling.voters) if found.on_joints else []
    return Restored(mended, origins_of(lost, copied), order)
