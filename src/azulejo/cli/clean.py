"""`azulejo clean`."""

import shutil
from contextlib import suppress
from pathlib import Path

from azulejo.diffusion.lora.header import training_record
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.manifest import find_manifest
from azulejo.files.png import stored_settings
from azulejo.files.store import Store
from azulejo.study.record import read_record


def clean_results(results: Path, delete: bool, history: bool) -> None:
    if not (results / paths.CLAIM).exists():
        raise InputError(f"{results} is no results folder of azulejo")
    unused = _unused(results) + (_older_states(results) if history else [])
    sizes = {path: _megabytes(path) for path in unused}
    groups: dict[str, list[Path]] = {}
    for path in unused:
        groups.setdefault(_described(path, results), []).append(path)
    for words, members in sorted(groups.items()):
        print(f"{words}: {len(members)} in all, {sum(map(sizes.__getitem__, members)):.1f} MB")
    for path in unused if delete else ():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    if unused and not delete:
        print("To remove these, add --delete. Going back to them would then take training or drawing again.")
    else:
        print("Removed." if unused else "Nothing is unused.")


def _unused(results: Path) -> list[Path]:
    """An unfinished training stays, and so does an adapter that a config file here names."""
    store = Store(results).folder
    manifests = filter(None, map(find_manifest, results.glob("jobs/**/*.json")))
    used = {results / name for manifest in manifests for name in manifest.stored}
    used |= {(results / version).parent for version in read_record(results).pins.values()}
    configs = "".join(
        path.read_text(errors="replace") for pattern in ("*.y*ml", "config/*.y*ml") for path in Path().glob(pattern)
    )
    kinds = ("adapters", "restorations", "validations", "features")
    bundles = [bundle for kind in kinds for bundle in Store(results).bundles(kind)]
    found = [bundle.folder for bundle in bundles if bundle.sealed() and bundle.folder.name not in configs]
    found += [*store.glob("images/*/*.png"), *store.glob("alignments/*.json")]
    return [path for path in found if path not in used]


def _older_states(results: Path) -> list[Path]:
    states = sorted((results / paths.HISTORY).glob("[0-9]*"))
    last_report = next((state for state in reversed(states) if (state / paths.REPORT).exists()), None)
    return [state for state in states if state != last_report]


def _described(path: Path, results: Path) -> str:
    top, kind, *_ = path.relative_to(results).parts
    if top == paths.HISTORY:
        return "States in the history"
    if kind == "adapters":
        with suppress(InputError):
            record = training_record(min(path.glob("*.safetensors"), default=path)) or {}
            steps = f"{record['step']} of " if "step" in record else ""
            noun = "Network" if "vocabulary" in record else "Adapter"
            return f"{noun} {path} ({len(record['tiles'])} tiles, {steps}{record['training']['steps']} steps)"
        return f"Adapter {path} (damaged)"
    if kind == "images":
        return f"Images of {stored_settings(path).get('method', 'no known method')}"
    return "Restorations" if kind == "restorations" else "Records that only save time"


def _megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6
