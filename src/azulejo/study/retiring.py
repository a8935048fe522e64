"""Taking outdated results out of sight before a run: summaries into the history, and costly files into the store."""

import contextlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from azulejo.diffusion.lora.header import training_record
from azulejo.files import digest, paths
from azulejo.files.atomic import link
from azulejo.files.manifest import Manifest, find_manifest
from azulejo.files.store import Store
from azulejo.files.weights import TRAINING_RULES

# The rules whose files are numbers that someone may quote.
_SUMMARIES = (
    *("ingest", "collect", "style_space", "distances", "aggregate", "figures", "report", "provenance"),
    *("experiment", "rating_page", "ratings", "copy_check", "plates"),
)
# Those that no study reads, or that list no file.
_APART = ("fetch", "pretrain", "try_models")


@dataclass
class Retirement:
    """All paths are within the results."""

    # The manifests that no longer hold, and those of them that stay because their job is about to run.
    outdated: list[str]
    rerun: list[str]
    # The files that stay though an outdated manifest lists them, as a job is about to check them.
    kept: list[str]
    # Manifests whose adapters are pinned.
    pinned: list[str]

    @property
    def summaries(self) -> list[str]:
        return [name for name in self.outdated if is_summary(name)]


def manifests_in(results: Path) -> list[str]:
    """Those of the study's own jobs. Format 1 has the manifests of generation beside their images."""
    found = [
        path.relative_to(results).as_posix() for top in ("jobs", "images") for path in results.glob(f"{top}/**/*.json")
    ]
    return sorted(name for name in found if _rule_of(name) not in _APART and "/." not in name)


def is_summary(manifest: str) -> bool:
    # Format 1 has a rule for each experiment.
    return _rule_of(manifest) in _SUMMARIES or _rule_of(manifest).endswith("_results")


def retire(results: Path, plan: Retirement) -> Path | None:
    """Returns the new folder of the history, if any summary was outdated. It is safe to do again after a kill."""
    manifests = {name: found for name in manifests_in(results) if (found := find_manifest(results / name))}
    outdated = {name: manifests[name] for name in plan.outdated if name in manifests}
    still_listed = {file for name, own in manifests.items() if name not in outdated for file in own.files}
    quoted = any((results / file).exists() for name, own in outdated.items() if is_summary(name) for file in own.files)
    snapshot = _snapshot(results, [file for own in manifests.values() for file in own.files]) if quoted else None
    for name in plan.pinned:
        _store(results, name, manifests[name], [])
    for name, manifest in outdated.items():
        leaving = set(manifest.files) - still_listed - (set() if is_summary(name) else set(plan.kept))
        _store(results, name, manifest, leaving)
        for file in [*leaving, *([name] if is_summary(name) or name not in plan.rerun else [])]:
            _remove(results, file)
    return snapshot


def _rule_of(manifest: str) -> str:
    top, rule, *_ = manifest.split("/")
    return rule if top == "jobs" else "generate"


def _snapshot(results: Path, files: Iterable[str]) -> Path:
    """The whole state as hard links, so that its report opens and it takes no room."""
    history = results / paths.HISTORY
    stem = time.strftime("%Y-%m-%d_%H%M%S")
    folder = history / (f"{stem}-{earlier + 1}" if (earlier := len(list(history.glob(f"{stem}*")))) else stem)
    scratch = history / f".{folder.name}.partial"
    for name in {*files, paths.CLAIM}:
        if (results / name).is_file():
            link(results / name, scratch / name)
    return scratch.rename(folder)


def _store(results: Path, name: str, manifest: Manifest, leaving: Iterable[str]) -> None:
    """Jobs fill the store themselves, but it may not have been copied along, and format 1 has none."""
    store, rule = Store(results), _rule_of(name)
    if rule == "generate":
        for file in leaving:
            store.keep_image(results / file)
    elif rule.startswith("align_"):
        manifest.save(store.alignment(manifest.key))
    elif rule in (*TRAINING_RULES, "restore"):
        files = {results / file: content for file, (content, _) in manifest.files.items()}
        if not all(file.is_file() and digest.of_file(file) == content for file, content in files.items()):
            return
        if rule in TRAINING_RULES:
            bundle = store.bundle("adapters", (training_record(results / manifest.data["adapter"]) or {})["stamp"])
        else:
            bundle = store.bundle("restorations", manifest.origin)
        if not bundle.intact():
            bundle.seal(files, manifest.data)


def _remove(results: Path, name: str) -> None:
    """A file, and the folders that it leaves empty."""
    (results / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        for folder in Path(name).parents[:-1]:
            (results / folder).rmdir()
