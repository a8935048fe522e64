"""Writing each job's file, whose date tells Snakemake what the keys say.

The file of a stale job is newer than its outputs, and that of a current job is older than anything. Its name has the
job's key, so a dry run with other settings leaves the files of a running study alone.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from azulejo.files.atomic import write_text
from azulejo.steps.contract import Machine
from azulejo.steps.job_file import JobFile
from azulejo.study.config import Config
from azulejo.study.forecast import Forecast
from azulejo.study.job import Job
from azulejo.versions.code import PACKAGE, code_digest, file_digest

_LONG_AGO = (1, 1)
_PLAIN_MB = 1000


class JobFiles:
    def __init__(self, folder: Path, config: Config, forecast: Forecast, run_variable: str) -> None:
        self.folder, self.config, self.forecast, self.run_variable = folder, config, forecast, run_variable
        self.freshness, self.results = forecast.freshness, forecast.results
        self.written: dict[Job, Path] = {}
        self.in_order: set[Job] = set()

    def write(self, job: Job) -> tuple[Path, JobFile]:
        path = self.written[job] = self.folder / job.step.name / f"{job.wildcard or job.name}.{job.key}.json"
        content = self._content(job)
        text = json.dumps(vars(content))
        if not path.exists() or path.read_text() != text:
            write_text(path, text)
        manifest = self.results / job.manifest
        if not content.stale:
            _set_date(path, _LONG_AGO)
            self._put_dates_in_order(job)
        elif manifest.exists() and manifest.stat().st_mtime_ns >= path.stat().st_mtime_ns:
            _set_date(manifest, _LONG_AGO)
        return path, content

    def remove_others(self) -> None:
        for path in set(self.folder.rglob("*.*")) - set(self.written.values()):
            with suppress(OSError):
                path.unlink()

    def _content(self, job: Job) -> JobFile:
        results, adapter, compute, stale = self.results, job.adapter, self.config.compute, self.freshness.why_stale(job)
        memory = job.step.memory_mb + (getattr(compute, job.step.model_memory) if job.step.model_memory else _PLAIN_MB)
        # Each picture takes about 50 kB. A step that has the backbone's pace counts its load in denoising steps.
        memory += round(job.load / 20) if job.step.seconds_per_unit else 0
        return JobFile(
            label=job.label,
            key=job.key,
            manifest=str(results / job.manifest),
            settings=job.plain_settings,
            parts=job.parts,
            code=job.code,
            source=code_digest(job.step.module),
            script=file_digest(self.freshness.script_of(job)),
            manifests={role: [str(results / need.manifest) for need in needs] for role, needs in job.needs.items()},
            outputs={
                role: [str(results / name) for need in needs for name in need.outputs]
                for role, needs in job.needs.items()
            },
            sources=json.loads(json.dumps(job.sources, default=str)),
            local_models={role: str(model.path) for role, model in job.models.items() if model.path},
            downloads={role: str(results / fetch.manifest) for role, fetch in job.downloads.items()},
            weights=str(adapter.file) if adapter else None,
            weights_are_input=adapter is not None and adapter.file.is_relative_to(results / adapter.kind.top_folder),
            results=str(results),
            machine=compute.model_dump(include=set(Machine.model_fields)),
            memory_mb=memory,
            minutes=self.forecast.minutes(job),
            timing_file=str(self.forecast.timing_file(job)),
            package=str(PACKAGE.parent),
            run_variable=self.run_variable,
            # Snakemake passes over a newer input whose content it has seen before.
            stale=stale and f"{stale} at {time.time_ns()}",
        )

    def _put_dates_in_order(self, job: Job) -> None:
        """A copy, an upgrade or a wrong clock leaves any order of dates, so current outputs may need new ones."""
        manifest = self.freshness.last_run(job)
        if job in self.in_order or manifest is None:
            return
        self.in_order.add(job)
        for earlier in self.freshness.jobs_before(job):
            self._put_dates_in_order(earlier)
        outputs = [self.results / name for name in (job.manifest, *manifest.outputs)]
        inputs = [self.results / name for name in manifest.inputs]
        latest = max([_date(self.freshness.script_of(job)) + 1000, *map(_date, inputs)])
        if min(map(_date, outputs)) < latest:
            for path in outputs:
                _set_date(path, None)


def _date(path: Path) -> int:
    """In nanoseconds. A file that is dated in the future gets a date in the past first."""
    if path.stat().st_mtime > time.time() + 60:
        _set_date(path, _LONG_AGO)
    return path.stat().st_mtime_ns


def _set_date(path: Path, seconds: tuple[int, int] | None) -> None:
    # The file may be someone else's to write.
    with suppress(OSError):
        os.utime(path, seconds)
