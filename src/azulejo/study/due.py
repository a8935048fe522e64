"""Telling Snakemake what the content keys say, in its own terms of files and their times.

Each job has one more input, its due file. That is newer than the outputs of a stale job, and older than anything else.
"""

import contextlib
import os
import time
from pathlib import Path

from azulejo.files import digest
from azulejo.study.freshness import Freshness
from azulejo.study.job import Job

_LONG_AGO = 10**9


class DueFiles:
    def __init__(self, folder: Path, freshness: Freshness) -> None:
        self.freshness, self.results = freshness, freshness.results
        self.folder = folder / digest.of_data(str(self.results))
        self.scripts_changed = max((path.stat().st_mtime_ns for path in freshness.scripts.glob("*.py")), default=0)
        # For each current job that was settled, the time of its newest output.
        self.newest: dict[Job, int] = {}

    def settle(self, job: Job) -> Path:
        """The job's due file, after bringing it and the times of the job's outputs into line with its freshness."""
        path = self.folder / job.label
        path = path.with_name(f"{path.name}.due")
        path.parent.mkdir(parents=True, exist_ok=True)
        if fault := self.freshness.fault(job):
            # Snakemake passes over a newer input whose content it has seen before.
            path.write_text(f"{fault} at {time.time_ns()}\n")
            manifest = self.results / job.manifest
            if manifest.exists() and manifest.stat().st_mtime_ns >= path.stat().st_mtime_ns:
                _set_time(manifest, _LONG_AGO)
        else:
            path.touch()
            _set_time(path, _LONG_AGO)
            self._refresh(job)
        return path

    def _refresh(self, job: Job) -> int:
        """A copy or an upgrade leaves any order of times, so a current job's outputs may need newer ones."""
        if job not in self.newest:
            manifest = self.freshness.stored(job)
            outputs = [self.results / name for name in (job.manifest, *(manifest.outputs if manifest else ()))]
            times = [path.stat().st_mtime_ns for path in outputs if path.exists()]
            needed = max([self.scripts_changed + 1000, *map(self._refresh, job.upstream)])
            if min(times, default=needed) < needed:
                times = [max(needed, time.time_ns())]
                for path in outputs:
                    _set_time(path, times[0])
            self.newest[job] = max(times, default=needed)
        return self.newest[job]


def _set_time(path: Path, nanoseconds: int) -> None:
    # The results may be someone else's to write.
    with contextlib.suppress(OSError):
        os.utime(path, ns=(nanoseconds, nanoseconds))
