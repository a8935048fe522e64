"""Embedding pictures for a command, with the encoder that a style space was fitted with."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from azulejo.cli import options
from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files.png import Picture
from azulejo.metrics.space import Space
from azulejo.steps.contract import Effort, Machine
from azulejo.steps.features import embed_all

DEFAULT_ENCODER = "facebook/dinov2-small"


def encoder_name(given: str | None, space: Space | None) -> str:
    if given or space is None:
        return given or DEFAULT_ENCODER
    return space.encoder_identity if "@" in space.encoder_identity else space.encoder


def embed(
    names: Sequence[str], read: Callable[[str], Picture], encoder: str, space: Space | None
) -> list[dict[str, Any]]:
    folder = options.model_folder(encoder, "encoder")
    if space:
        local = Path(encoder).is_dir()
        identity = Inventory().hash(folder)[:12] if local else f"{encoder.partition('@')[0]}@{folder.name}"
        if identity != space.encoder_identity:
            raise InputError(
                f"the style space was fitted with the encoder {space.encoder}, not {encoder}; give that one as"
                " --encoder"
            )
    return embed_all(names, read, folder, Machine(), Effort())
