"""Content hashes."""

import hashlib
import json
from pathlib import Path
from typing import Any


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_data(data: Any) -> str:
    """Twelve hex digits for anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:12]


def of_picture(picture: Any) -> str:
    """An id of the pixels alone. Its letter keeps a spreadsheet from reading it as a number."""
    return "p" + hashlib.sha256(repr(picture.shape).encode() + picture.tobytes()).hexdigest()[:15]
