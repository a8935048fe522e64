"""What the last run in a results folder started from, and the adapter versions that have been pinned there."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from azulejo.files import digest, store
from azulejo.files.atomic import read_json

PATH = f"{store.FOLDER}/record.json"


@dataclass
class Record:
    config: dict[str, Any] = field(default_factory=dict)
    # Each tile's `role`, `photo`, `corners`, `caption`, and a digest of its `other` cells.
    tiles: dict[str, dict[str, Any]] = field(default_factory=dict)
    pins: dict[str, str] = field(default_factory=dict)


def read_record(results: Path) -> Record:
    return Record(**read_json(results / PATH)) if (results / PATH).exists() else Record()


def tile_records(rows: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """From the rows of the checked sheet."""
    named = {"role": "role", "photo": "photo_hash", "corners": "corners", "caption": "caption"}
    return {
        row["id"]: {name: row[cell] for name, cell in named.items()}
        | {"other": digest.of_data(row | dict.fromkeys([*named.values(), "image"]))}
        for row in rows
    }
