"""Taking outdated results out of sight before a run, with the whole state kept in the history."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from azulejo.files import paths, store
from azulejo.files.atomic import copy, link
from azulejo.files.manifest import Manifest, manifests_in


@dataclass
class Outdated:
    """All paths are within the results."""

    manifests: list[str]
    # The manifests and files that stay all the same, as a job is about to bring them up to date.
    renewed: list[str]
    # The files that are no longer what their job wrote.
    edited: list[str]


def retire(results: Path, outdated: Outdated) -> Path | None:
    """Returns the new state in the history, if one was needed. It is safe to do again after a kill."""
    manifests = manifests_in(results)
    leaving = {name: manifests[name] for name in outdated.manifests if name in manifests}
    summaries = [file for manifest in leaving.values() if manifest.is_summary for file in manifest.files]
    edited = {name for name in outdated.edited if (results / name).is_file()}
    state = (
        _keep_state(results, manifests, edited)
        if edited or any((results / name).exists() for name in summaries)
        else None
    )
    staying = {file for name in manifests.keys() - leaving.keys() for file in manifests[name].files} | {
        *outdated.renewed
    }
    for name, manifest in leaving.items():
        for file in (*manifest.files, name):
            if manifest.is_summary or file in edited or file not in staying:
                _remove(results, file)
    return state


def _keep_state(results: Path, manifests: dict[str, Manifest], edited: set[str]) -> Path:
    """Every listed file as its job wrote it. Pictures and weights are links into the store, and take no room."""
    history, stem = results / paths.HISTORY, time.strftime("%Y-%m-%d_%H%M%S")
    folder = history / (f"{stem}-{earlier + 1}" if (earlier := len(list(history.glob(f"{stem}*")))) else stem)
    scratch = history / f".{folder.name}.partial"
    copy(results / paths.CLAIM, scratch / paths.CLAIM)
    for manifest in (manifest for manifest in manifests.values() if manifest.when_outdated != "stay"):
        stored = {sha: f"{key}/{name}" for key, seal in manifest.stored.items() for name, sha in seal.files.items()}
        for name, (sha, _) in manifest.files.items():
            if sha in stored and (original := results / store.FOLDER / stored[sha]).is_file():
                link(original, scratch / name)
            elif name not in edited and (results / name).is_file():
                copy(results / name, scratch / name)
    for name in edited:
        copy(results / name, scratch / paths.EDITED / name)
    return scratch.rename(folder)


def _remove(results: Path, name: str) -> None:
    """A file, and the folders that it leaves empty."""
    (results / name).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(name).parents[:-1]:
            (results / folder).rmdir()
