"""How much work each job has left, and how long that takes."""

import math
from functools import cache
from pathlib import Path
from statistics import mean

from azulejo.files import digest, store
from azulejo.files.atomic import read_json
from azulejo.steps.contract import Outlook, Step, Workload
from azulejo.study.config import Config
from azulejo.study.freshness import Freshness
from azulejo.study.job import Job, identities

# Seconds to import torch and load a model, and to start any other job.
_MODEL_START, _PLAIN_START = 5.0, 1.0
# A job asks for these minutes, and so many times its estimate.
_START_MINUTES, _MARGIN = 5, 3


class Forecast:
    def __init__(self, config: Config, freshness: Freshness) -> None:
        self.compute, self.freshness, self.results = config.compute, freshness, freshness.results
        conditions = [config.backbone.size, config.compute.device, config.compute.threads]
        self.timings_folder = self.results / store.FOLDER / "timings" / digest.of_data(conditions)
        self.workload, self.timings_of = cache(self._workload), cache(self._timings_of)

    def timing_file(self, job: Job) -> Path:
        """Where a job records the seconds of its `start`, and its `rate` for each unit of load."""
        return self.timings_folder / job.step.name / f"{digest.of_data(job.name)}.json"

    def seconds(self, job: Job, units: float) -> float:
        """By the same job's last run, or by the other jobs of its step, or else by a guess."""
        if not units:
            return _PLAIN_START
        if known := self.timings_of(job.step):
            alike = [known[self.timing_file(job)]] if self.timing_file(job) in known else known.values()
            return mean(timing["start"] + timing["rate"] * units for timing in alike)
        return (_MODEL_START if job.step.model_memory else _PLAIN_START) + units * self.compute.pace(job.step)

    def minutes(self, job: Job) -> int:
        """To ask of a cluster. It is for all of the job's work, as a job that is cut short costs more than a wait."""
        return _START_MINUTES + math.ceil(_MARGIN * self.seconds(job, job.load) / 60)

    def _timings_of(self, step: Step) -> dict[Path, dict[str, float]]:
        return {path: read_json(path) for path in (self.timings_folder / step.name).glob("[!.]*.json")}

    def _workload(self, job: Job) -> Workload:
        last = self.freshness.last_run(job)
        if last and not self.freshness.why_stale(job):
            return Workload(data=last.data)
        outlook = Outlook(
            store.Store(self.results),
            job.code,
            job.load,
            has_run=last is not None and last.run["code"] == job.code,
            needs={role: list(map(self.workload, needs)) for role, needs in job.needs.items()},
            model_identities=self._model_identities(job),
            weights_hash=self._weights_hash(job),
        )
        return job.step.foresee(job.settings, outlook)

    def _weights_hash(self, job: Job) -> str | None:
        if job.adapter and job.adapter.training:
            return self.workload(job.adapter.training).data.get("hash")
        return self.freshness.inventory.hash(job.adapter.file) if job.adapter else None

    def _model_identities(self, job: Job) -> dict[str, str] | None:
        known = identities(job.models)
        for role, fetch in job.downloads.items():
            if not (commit := fetch.settings.commit_in(self.results)):
                return None
            known[role] = f"{fetch.settings.repository}@{commit}"
        return known
