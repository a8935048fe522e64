"""Reconstruct, generate and measure tiles with diffusion. `docs/python.md` shows the functions."""

from importlib import import_module
from typing import Any

__all__ = ["InputError", "Study", "align", "generate", "open_study", "restore", "restore_wall", "score"]


def __getattr__(name: str) -> Any:
    """Nothing heavy is imported until it is asked for."""
    if name == "__version__":
        return import_module("importlib.metadata").version("azulejo")
    if name not in __all__:
        raise AttributeError(f"module 'azulejo' has no attribute '{name}'")
    return getattr(import_module("azulejo.api"), name)
