"""What happens once, before the first job of a run."""

import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from azulejo.files import paths
from azulejo.files.atomic import read_json, write_json
from azulejo.files.manifest import read_manifest
from azulejo.steps.fetch import Download
from azulejo.study import record
from azulejo.study.history import Outdated, retire

_FILE = "start.json"


@dataclass
class Start:
    """It is kept in the run's folder as plain data, so that a job's process can carry it out too."""

    results: str
    claim: dict[str, Any]
    record: dict[str, Any]
    outdated: dict[str, Any]
    # The settings of each download that has left the cache, by its manifest.
    downloads: dict[str, dict[str, Any]]

    def save(self, run: Path) -> None:
        write_json(run / _FILE, asdict(self))

    def carry_out(self) -> None:
        results = Path(self.results)
        for name, settings in self.downloads.items():
            # This is no job, and its manifest keeps its time: else all that was made from the model would run again.
            manifest, before = read_manifest(results / name), (results / name).stat()
            manifest.run |= Download(**settings).fetch(results)
            manifest.save(results / name)
            os.utime(results / name, ns=(before.st_atime_ns, before.st_mtime_ns))
        if state := retire(results, Outdated(**self.outdated)):
            print(f"The outdated tables, figures and report are now in {state}", file=sys.stderr)
        write_json(results / paths.CLAIM, self.claim)
        write_json(results / record.PATH, self.record)


def start_once(run: Path) -> None:
    if (run / _FILE).exists():
        with FileLock(run / "start.lock"):
            if (run / _FILE).exists():
                Start(**read_json(run / _FILE)).carry_out()
                (run / _FILE).unlink()
