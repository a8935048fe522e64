"""The Python interface. A picture is an array of 8-bit RGB, or the path of a photo."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from azulejo.cli import options
from azulejo.cli.models import Drawing
from azulejo.errors import InputError
from azulejo.files.masks import Mask
from azulejo.files.paths import as_typed
from azulejo.files.photos import read_photo
from azulejo.files.png import Picture, read_png
from azulejo.files.tables import read_parquet
from azulejo.geometry import quads, warp
from azulejo.geometry.shape import aspect

Given = Picture | str | PathLike[str]


class Study:
    """A results folder, or a state in its history."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = as_typed(folder)
        if not (self.folder / "metrics.parquet").is_file():
            raise InputError(f"{folder} has no metrics.parquet; give the results folder of a finished run")

    @property
    def tables(self) -> list[str]:
        found = (*self.folder.glob("*.parquet"), *self.folder.glob("experiments/*/*.parquet"))
        return sorted(path.relative_to(self.folder).with_suffix("").as_posix() for path in found)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise InputError(f"{self.folder} has no table '{name}'; it has {', '.join(self.tables)}")
        return read_parquet(self.folder / f"{name}.parquet")

    def picture(self, image: str) -> Picture:
        """By a table's `image` column."""
        return read_png(self.folder / image)


def open_study(folder: str | PathLike[str]) -> Study:
    return Study(folder)


def score(
    images: Sequence[Given], reference: Given | None = None, symmetry: str = "", laying: str = ""
) -> pd.DataFrame:
    """A row per image, with the measures that need no style space. The reference is what they reconstruct."""
    from azulejo.cli.score import labels_of
    from azulejo.metrics.measure import measure
    from azulejo.metrics.outside import at_common_size
    from azulejo.metrics.sample import Measured

    words, rows = (options.word("symmetry", symmetry), options.word("laying", laying)), []
    tile = None if reference is None else Measured(_picture(reference))
    shared = tile and labels_of(tile.picture, *words)
    for number, picture in enumerate(map(_picture, images)):
        if tile and picture.shape != tile.picture.shape:
            picture = at_common_size(picture, list(tile.picture.shape[1::-1]), f"image {number}")
        labels = shared or labels_of(picture, *words)
        rows.append(labels | measure(Measured(picture), labels["group"], labels["laying"], tile))
    return pd.DataFrame(rows).drop(columns=["texture", "color"], errors="ignore")


def align(photo: Given, corners: ArrayLike | None = None, size: int = 256) -> list[Picture]:
    """The upright tile within four corners or, with none given, all that are found with confidence."""
    picture = _picture(photo)
    shape = picture.shape[1], picture.shape[0]
    if corners is None:
        from azulejo.collection.finding.finder import find_tiles
        from azulejo.collection.finding.found import CONFIDENT
        from azulejo.collection.finding.sight import ENCODER, Sight

        found = find_tiles(picture, Sight(options.model_folder(ENCODER, "encoder")))
        outlines = [(one.quad, one.square) for one in found if one.confidence >= CONFIDENT]
    elif np.size(corners) != 8 or quads.flaw(quads.ordered(corners)):
        raise InputError("give x and y of four corners that outline a tile")
    else:
        outlines = [(quads.ordered(corners), False)]
    return [
        warp.rectify(picture, quad, quads.bucket(1 if square else aspect(quad, shape), size))
        for quad, square in outlines
    ]


def restore(
    tile: Given,
    mask: ArrayLike | None = None,
    copies: Sequence[Given] = (),
    symmetry: str = "",
    prompt: str = "azulejo tile",
    seed: int = 0,
    **model: Any,
) -> tuple[Picture, Picture]:
    """The restored tile or wall, and each pixel's origin: 0 original, 1 copied, 2 invented.

    With no mask, one is proposed.
    """
    from azulejo.cli.restore import inventor, restored

    colours, others = _picture(tile).astype(np.float32), list(map(_picture, copies))
    invent = inventor(prompt, seed, _drawing(**model))
    result = restored(colours, _mask(mask, colours.shape), options.word("symmetry", symmetry), others, invent)
    return np.rint(result.colours).astype(np.uint8), result.origins


def restore_wall(photo: Given, mask: ArrayLike | None = None) -> tuple[Picture, Picture, pd.DataFrame]:
    """The same for a patterned wall, and a row for each design of which tiles are lost."""
    from azulejo.walls.restoring import restored_wall

    colours = _picture(photo).astype(np.float32)
    if not (result := restored_wall(colours, _mask(mask, colours.shape))):
        raise InputError("no patterned wall was found around the loss; `restore` fills a single tile or a panel")
    order = pd.DataFrame(map(vars, result.order or []), columns=["missing", "damaged", "copies", "picture"])
    return np.rint(result.colours).astype(np.uint8), result.origins, order


def _mask(mask: ArrayLike | None, shape: tuple[int, ...]) -> Mask | None:
    lost = None if mask is None else np.asarray(mask)
    if lost is not None and (lost.dtype != bool or lost.shape != shape[:2] or lost.all()):
        raise InputError(
            "the mask must be an array of booleans with the picture's height and width, True where it is lost"
        )
    return lost


def generate(
    prompt: str,
    symmetry: str = "d4",
    laying: str = "",
    samples: int = 1,
    seed: int = 0,
    method: str | None = None,
    **model: Any,
) -> list[Picture]:
    """Tiles as `azulejo generate` draws them. `method` names one of the `study`."""
    from azulejo.cli.generate import draw_tiles, group_and_laying

    seeds, drawing = range(seed, seed + samples), _drawing(method, **model)
    return list(draw_tiles(prompt, *group_and_laying(symmetry, laying), seeds, drawing))


def _drawing(
    method: str | None = None,
    /,
    study: Study | str | PathLike[str] | None = None,
    model: str | None = None,
    vae: str | None = None,
    lora: str | PathLike[str] | None = None,
    lora_scale: float = 1,
    size: int | None = None,
) -> Drawing:
    folder = study.folder if isinstance(study, Study) else as_typed(study) if study else None
    return Drawing(model, vae, as_typed(lora) if lora else None, lora_scale, size=size).with_study(folder, method)


def _picture(given: Given) -> Picture:
    if isinstance(given, str | PathLike):
        return read_photo(as_typed(given))
    picture = np.ascontiguousarray(given)
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or min(picture.shape[:2]) < 16:
        raise InputError(
            f"a picture is uint8 of shape (height, width, 3), from 16 px up; not {picture.dtype} of {picture.shape}"
        )
    return picture
