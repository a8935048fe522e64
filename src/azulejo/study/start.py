"""What happens once, before the first job of a run."""

import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json, write_json
from azulejo.files.manifest import read_manifest
from azulejo.study import record
from azulejo.study.retiring import Retirement, retire

_FILE = "start.json"


@dataclass
class Start:
    results: str
    claim: dict[str, str]
    record: dict[str, Any]
    retirement: dict[str, Any]
    # The settings of each download that has left the cache, by its manifest.
    downloads: dict[str, dict[str, Any]]

    def save(self, run: Path) -> None:
        write_json(run / _FILE, asdict(self))


def start_once(run: Path) -> None:
    """`onstart` calls this, and so does every job, as Snakemake runs no `onstart` of a module."""
    if not (run / _FILE).exists():
        return
    with FileLock(run / "start.lock"):
        if (run / _FILE).exists():
            _carry_out(Start(**read_json(run / _FILE)))
            (run / _FILE).unlink()


def check_cards(device: str) -> None:
    """In a process of its own, as it takes torch."""
    if device != "cpu" and shutil.which("nvidia-smi"):
        fault = subprocess.run([sys.executable, "-m", "azulejo.cards"], stdout=subprocess.PIPE, text=True).stdout
        if fault and device == "gpu":
            raise InputError(fault)
        if fault:
            print(f"Running on the CPU: {fault}", file=sys.stderr)


def _carry_out(start: Start) -> None:
    results = Path(start.results)
    for manifest, settings in start.downloads.items():
        _download_again(results, results / manifest, settings)
    if snapshot := retire(results, Retirement(**start.retirement)):
        print(f"The outdated tables, figures and report are now in {snapshot}", file=sys.stderr)
    write_json(results / paths.CLAIM, start.claim)
    write_json(results / record.PATH, start.record)


def _download_again(results: Path, path: Path, settings: dict[str, Any]) -> None:
    """This is no job, and its manifest keeps its time: else all that was made from the model would run again."""
    from azulejo.steps import fetch
    from azulejo.steps.settings.sources import Download

    manifest, before = read_manifest(path), path.stat()
    manifest.run |= fetch.run(Download(**settings), results).notes
    manifest.save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
