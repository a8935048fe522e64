"""What the last run in a results folder started from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from azulejo.files import digest, paths, store
from azulejo.files.atomic import read_json

PATH = f"{store.FOLDER}/record.json"


@dataclass
class RunRecord:
    config: dict[str, Any] = field(default_factory=dict)
    # Each tile's `role`, `photo`, `corners`, `caption`, and a digest of its `other` cells.
    tiles: dict[str, dict[str, Any]] = field(default_factory=dict)
    # From each pinned path to its version in the store, both within the results.
    pins: dict[str, str] = field(default_factory=dict)
    # Prompts that these results were drawn with before such syntax was refused.
    accepted_prompts: list[str] = field(default_factory=list)
    # Until a run gets to its end: when the first of the runs since then started, and why they had work to do.
    unfinished_since: str = ""
    causes: list[str] = field(default_factory=list)


def read_record(results: Path) -> RunRecord:
    record = RunRecord(**read_json(results / PATH)) if (results / PATH).exists() else RunRecord()
    last_job = results / paths.LAST_MANIFEST
    if last_job.exists() and read_json(last_job)["run"].get("date", "") > record.unfinished_since:
        record.unfinished_since, record.causes = "", []
    return record


def tile_records(rows: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """From the rows of the checked sheet."""
    named = {"role": "role", "photo": "photo_hash", "corners": "corners", "caption": "caption"}
    return {
        row["id"]: {name: row[cell] for name, cell in named.items()}
        | {"other": digest.of_data(row | dict.fromkeys([*named.values(), "image"]))}
        for row in rows
    }
