"""Training state that survives a kill."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from azulejo.files.atomic import replacing


class Checkpoint:
    """One file of state. `key` names the data and settings; state under another key is ignored."""

    def __init__(self, path: Path, key: str, every_seconds: float, on_save: Callable[[], None] | None = None) -> None:
        self.on_save = on_save
        self.path = path
        self.key = key
        self.every_seconds = every_seconds
        self.saved_at = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        return state if state["key"] == self.key else None

    def due(self) -> bool:
        return time.monotonic() - self.saved_at >= self.every_seconds

    def save(self, **state: Any) -> None:
        with replacing(self.path) as scratch:
            torch.save({"key": self.key, **state}, scratch)
        if self.on_save:
            self.on_save()
        self.saved_at = time.monotonic()
