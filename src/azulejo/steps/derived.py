"""Images that are made from other pictures, and not drawn."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.png import Picture, write_png
from azulejo.steps.contract import Workspace

_STORED_NAME = "image.png"


def derived_image(
    work: Workspace, image: str, labels: dict[str, Any], origin: Any, make: Callable[[], Picture], units: float = 1
) -> dict[str, Any]:
    """Put it at the path `image`, and return its labels. `origin` is what decides it besides those."""

    def write(folder: Path) -> dict[str, Any]:
        with work.effort.timing(units):
            picture = make()
        found = {"picture": digest.of_picture(picture)}
        write_png(folder / _STORED_NAME, picture, labels | found)
        return found

    entry = work.store.cached(f"derived/{digest.of_data([labels, origin, work.code])}", write)
    entry.show(_STORED_NAME, work.results / image)
    return labels | entry.seal.data | {"image": image}
