"""Pictures in a folder that are no tiles: masks, thumbnails and regularisation pictures."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from azulejo.collection.words import plain, words_of
from azulejo.errors import InputError
from azulejo.files.masks import is_mask
from azulejo.files.photos import photo_size, read_photo
from azulejo.geometry.warp import resize

# As `plain` writes them.
_REGULARISATION = re.compile(
    r"\d*((reg|regulari[sz]ation)(images|imgs|pictures|data)?|class(images|imgs|pictures|data))"
)
_THUMBNAILS = re.compile(r"thumb(nail)?s?|miniaturas?")
_MASKS = re.compile(r"mask|mascara|遮罩")
_SAME_PICTURE = 6


def companions(photos: list[Path], folder: Path) -> dict[Path, str]:
    """What each such picture is. Only those that are named after a photo, or as masks, are opened."""
    by_stem, found = defaultdict(list), {}
    for photo in photos:
        by_stem[photo.stem.casefold()].append(photo)
    for photo in photos:
        above = list(map(plain, photo.relative_to(folder).parts[:-1]))
        namesakes = [other for stem in _stems_within(photo) for other in by_stem.get(stem, ()) if other != photo]
        try:
            if any(map(_REGULARISATION.fullmatch, above)):
                found[photo] = "regularisation pictures"
            elif (namesakes or _MASKS.search("/".join([*above, plain(photo.stem)]))) and is_mask(photo):
                found[photo] = "masks; a sheet names one in its column 'mask'"
            elif any(map(_THUMBNAILS.fullmatch, above)) or any(_is_reduced(photo, other) for other in namesakes[:8]):
                found[photo] = "thumbnails"
        except InputError:
            # It becomes a row, whose check names the fault.
            continue
    return found


def _stems_within(photo: Path) -> Iterator[str]:
    """Its stem, and each run of whole words at either end of it."""
    stem = photo.stem.casefold()
    yield stem
    for gap in re.finditer(r"[-_. ]+", stem):
        yield from (stem[: gap.start()], stem[gap.end() :])


def _is_reduced(photo: Path, other: Path) -> bool:
    own, larger = photo_size(photo), photo_size(other)
    # Galleries crop their thumbnails, so that only the name tells.
    if max(own) < max(larger) and any(_THUMBNAILS.fullmatch(plain(word)) for word in words_of(photo.stem)):
        return True
    if own[0] >= larger[0] or abs(own[0] * larger[1] / (own[1] * larger[0]) - 1) > 0.02:
        return False
    first, second = (
        resize(read_photo(path, 4 if own[0] > 400 else 1), (16, 16)).astype(int) for path in (photo, other)
    )
    return bool(np.abs(first - second).mean() < _SAME_PICTURE)
