"""`azulejo wall`."""

import sys
from pathlib import Path

from PIL import Image, ImageColor, PngImagePlugin

from azulejo.cli import given_pictures, options
from azulejo.errors import InputError
from azulejo.files.atomic import replacing
from azulejo.files.photos import photo_size
from azulejo.files.png import is_ours, stored_settings
from azulejo.geometry import tolerant
from azulejo.geometry.laying import default_laying, module
from azulejo.report.wall import MM_PER_INCH, Wall

# From arm's length, a print with fewer looks soft.
SHARP_DPI = 150
_MARK = "azulejo wall"
# Most readers refuse a larger page.
_MAX_PDF_MM = 200 * MM_PER_INCH


def lay_wall(
    path: Path,
    out: Path,
    rows: int,
    columns: int,
    laying: str,
    tile_mm: float,
    grout_mm: float,
    colour: str,
    dpi: int | None,
) -> None:
    if (kind := out.suffix.lower()) not in (".png", ".pdf"):
        raise InputError("give an --out that ends in .png or .pdf")
    options.protect([out], [path])
    options.refuse_to_overwrite([out], out.is_file() and _laid_before(out))
    try:
        wall = Wall(rows, columns, tile_mm, grout_mm, ImageColor.getrgb(colour)[:3])
    except ValueError:
        raise InputError(f"--grout-colour '{colour}' is no colour; give a name such as grey, or #d9d4c7") from None
    tile, drawn = given_pictures.reference_at(path, max(photo_size(path)) ** 2, enlarge=False), stored_settings(path)
    group = drawn.get("group") or tolerant.settle(tolerant.move_scores(tile))
    laying = (
        options.word("laying", laying) or drawn.get("laying") or default_laying(group, tile.shape[0] == tile.shape[1])
    )
    options.require_fit("", laying, tile.shape)
    (width, height), own_dpi = wall.size(tile), wall.own_dpi(tile)
    if kind == ".pdf" and max(width, height) > _MAX_PDF_MM:
        raise InputError(f"a PDF page is at most {_MAX_PDF_MM:.0f} mm a side, and this wall is larger; write a PNG")
    # A coarse tile is enlarged, so that the grout still gets its true width.
    image = Image.fromarray(wall.laid(tile, module(laying, group), dpi or min(max(own_dpi, SHARP_DPI), 2 * SHARP_DPI)))
    true_dpi, marks = (image.width / width * MM_PER_INCH, image.height / height * MM_PER_INCH), PngImagePlugin.PngInfo()
    marks.add_text("azulejo", '{"wall": true}')
    with replacing(out) as scratch:
        image.save(
            scratch, kind[1:], dpi=true_dpi, pnginfo=marks, compress_level=3, quality=95, subsampling=0, title=_MARK
        )
    print(
        f"{out}: {columns} x {rows} tiles, laid as '{laying.replace('none', 'repeat')}', {width:.0f} x {height:.0f} mm"
    )
    if own_dpi < SHARP_DPI:
        print(
            f"The tile has too few pixels for a sharp print: {own_dpi:.0f} dpi at {tile_mm:g} mm. For"
            f" {SHARP_DPI} dpi it"
            f" needs {tile_mm * SHARP_DPI / MM_PER_INCH:.0f} px, or a width of {tile_mm * own_dpi / SHARP_DPI:.0f} mm.",
            file=sys.stderr,
        )


def _laid_before(out: Path) -> bool:
    return "wall" in stored_settings(out) if is_ours(out) else _MARK.encode("utf-16-be") in out.read_bytes()
