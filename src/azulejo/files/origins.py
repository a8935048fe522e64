"""The map that says where each pixel of a restoration came from."""

import numpy as np
from numpy.typing import NDArray

from azulejo.files.masks import Mask

Origins = NDArray[np.uint8]
ORIGINAL, COPIED, INVENTED = range(3)
MAP_COLOURS = np.array([[255, 255, 255], [0, 114, 178], [230, 159, 0]], np.uint8)


def origins_of(lost: Mask, copied: Mask) -> Origins:
    return np.where(copied, np.uint8(COPIED), lost * np.uint8(INVENTED))
