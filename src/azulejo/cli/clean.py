"""`azulejo clean`."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from azulejo.diffusion.lora.header import training_record
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.manifest import manifests_in
from azulejo.files.png import stored_settings
from azulejo.files.store import PIN_MARK, Store
from azulejo.files.weights import NETWORK, kind_of
from azulejo.steps import samples
from azulejo.study.guards import open_results
from azulejo.study.record import read_record

_CONFIGS = ("*.y*ml", "*/*.y*ml", "config*/**/*.y*ml", "config*/**/*.json")
# How many folders above the results may hold a study's configs.
_FOLDERS_ABOVE = 3


def clean_results(results: Path, delete: bool, history: bool) -> None:
    if not (results / paths.CLAIM).exists():
        raise InputError(f"{results} is no results folder of azulejo")
    lock = open_results(results, to_run=delete)
    candidates, configs = _unused_entries(results) + (_older_states(results) if history else []), _configs_near(results)
    pinned = [folder for folder in candidates if (folder / PIN_MARK).exists() or folder.name in configs]
    groups: dict[str, list[Path]] = defaultdict(list)
    for folder in (folder for folder in candidates if folder not in pinned):
        groups[_described(folder, results)].append(folder)
    unused = [folder for members in groups.values() for folder in members]
    for words, members in sorted(groups.items()):
        print(f"{words}: {len(members)} in all")
    for folder in pinned:
        print(f"Kept, as a config pins it or once did: {folder}. If none needs it, delete that folder yourself.")
    megabytes = _bytes_freed(unused) / 1e6
    if not unused:
        print("Nothing is unused.")
    elif lock:
        for folder in unused:
            shutil.rmtree(folder)
        print(f"Removed, which freed {megabytes:.1f} MB.")
    else:
        print(
            f"To free {megabytes:.1f} MB, add --delete. Going back to these would then take training or drawing again."
        )


def _unused_entries(results: Path) -> list[Path]:
    """What was made since the last run that got to its end stays, as the next run will go on with it."""
    used, since = (
        {key for job in manifests_in(results).values() for key in job.stored},
        read_record(results).unfinished_since,
    )
    return [
        entry.folder
        for key, entry in Store(results).entries()
        if key not in used and not (since and any(job.get("date", "") >= since for job in entry.seal.made_by))
    ]


def _older_states(results: Path) -> list[Path]:
    """A state with a file that someone edited by hand has the only copy of that."""
    states = sorted((results / paths.HISTORY).glob("[0-9]*"))
    last_report = next((state for state in reversed(states) if (state / paths.REPORT).exists()), None)
    return [state for state in states if state != last_report and not (state / paths.EDITED).exists()]


def _configs_near(results: Path) -> str:
    """Their text. A pin that was ever planned has left a mark, so this is for those that are only written down."""
    folders, texts = {Path.cwd(), *results.resolve().parents[:_FOLDERS_ABOVE]}, []
    for file in {file for folder in folders for pattern in _CONFIGS for file in folder.glob(pattern)}:
        with suppress(OSError):
            texts.append(file.read_text(errors="replace"))
    return "\n".join(texts)


def _described(folder: Path, results: Path) -> str:
    top, kind, *_ = folder.relative_to(results).parts
    if top == paths.HISTORY:
        return "States in the history"
    if kind == "adapters":
        with suppress(InputError):
            record = training_record(min(folder.glob("*.safetensors"), default=folder)) or {}
            steps = f"{record['step']} of " if "step" in record else ""
            noun = "Network" if kind_of(record) is NETWORK else "Adapter"
            return f"{noun} {folder} ({len(record['tiles'])} tiles, {steps}{record['training']['steps']} steps)"
        return f"Adapter {folder} (damaged)"
    if kind == "images":
        return f"Images of {stored_settings(folder / samples.STORED_NAME).get('method', 'no known method')}"
    return "Restorations" if kind == "restorations" else "Tiles, controls and measures, which only save time"


def _bytes_freed(folders: Iterable[Path]) -> int:
    """The history has hard links into the store, and a file's room is free only once all its names are gone."""
    files = [file.stat() for folder in folders for file in folder.rglob("*") if file.is_file()]
    names = Counter(status.st_ino for status in files)
    return sum({status.st_ino: status.st_size for status in files if names[status.st_ino] == status.st_nlink}.values())
