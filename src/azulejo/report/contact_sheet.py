"""Labelled rows of pictures, in one picture."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from azulejo.files.png import Picture

_GAP, _LABEL = 6, 22


def contact_sheet(rows: Mapping[str, Sequence[Picture]], side: int = 192, columns: int = 1) -> Picture:
    """Each row under its label, with its pictures fitted into squares of `side` px. Rows fill `columns` across."""
    width, height = max(map(len, rows.values())) * (side + _GAP) + _GAP, _LABEL + side + _GAP
    sheet = Image.new("RGB", (columns * width, -(-len(rows) // columns) * height), "white")
    for at, (label, pictures) in enumerate(rows.items()):
        left, top = at % columns * width + _GAP, at // columns * height
        ImageDraw.Draw(sheet).text((left, top + 3), label, "black", ImageFont.load_default(15))
        for column, picture in enumerate(pictures):
            fitted = ImageOps.contain(Image.fromarray(picture), (side, side), Image.Resampling.LANCZOS)
            sheet.paste(fitted, (left + column * (side + _GAP), top + _LABEL))
    return np.array(sheet)
