"""Download a model, and record its commit so that this results folder keeps to it."""

from pathlib import Path
from typing import Any

from azulejo.files.atomic import write_text
from azulejo.files.hub import download
from azulejo.steps.contract import Done
from azulejo.steps.settings.sources import Download


def run(settings: Download, results: Path) -> Done:
    lock = results / settings.lock
    folder = download(
        settings.repository, lock.read_text().strip() if lock.exists() else settings.revision, settings.kind
    )
    write_text(lock, folder.name + "\n")
    notes: dict[str, Any] = {
        "folder": str(folder),
        "downloaded": [str(path) for path in folder.rglob("*") if path.is_file()],
    }
    # Format 1 chose the files from the cache, so a download without this mark is checked again.
    notes |= {"by_listing": True}
    return Done([], {"repository": settings.repository, "commit": folder.name}, notes=notes)
