"""What an adapter file says of itself, read without loading it."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from azulejo.errors import InputError


def read_metadata(path: Path) -> dict[str, str]:
    try:
        with safe_open(path, "numpy") as file:
            return dict(file.metadata() or {})
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a readable safetensors file ({error}); export the LoRA as one") from None


def training_record(path: Path) -> dict[str, Any] | None:
    """What azulejo trained it on; None for an adapter from elsewhere."""
    record: dict[str, Any] | None = json.loads(read_metadata(path).get("azulejo", "null"))
    return record
