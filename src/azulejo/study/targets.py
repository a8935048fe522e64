"""Every job that can be asked for, and which experiments the report takes in."""

from functools import cached_property
from pathlib import Path

from azulejo.errors import InputError
from azulejo.steps import provenance
from azulejo.study.experiments import experiment_jobs, find_experiments
from azulejo.study.forecast import Forecast
from azulejo.study.job import Job, closure
from azulejo.study.plan import Plan
from azulejo.study.pretraining import pretraining_jobs
from azulejo.study.smoke import smoke_job


class Targets:
    """Experiments must be asked for before any job is looked up."""

    def __init__(self, plan: Plan, folder: Path, forecast: Forecast, added_jobs: list[Job]) -> None:
        self.plan, self.forecast, self.freshness = plan, forecast, forecast.freshness
        # Of each experiment, with the one that makes its section of the report last.
        self.experiments: dict[str, list[Job]] = {}
        # Why an experiment cannot run on this collection. That matters only once it is asked for.
        self.impossible: dict[str, str] = {}
        self.asked: set[str] = set()
        for name, module in find_experiments(folder).items():
            try:
                self.experiments[name] = experiment_jobs(plan, name, module)
            except InputError as error:
                self.impossible[name] = str(error)
        self.freshness.add([*plan.jobs, smoke_job(plan), *pretraining_jobs(plan), *added_jobs])
        self.freshness.add(job for jobs in self.experiments.values() for job in jobs)

    def ask_for(self, *names: str) -> None:
        for name in names:
            if name not in self.experiments:
                raise InputError(f"{name}: {self.impossible.get(name, f'there is no workflow/experiments/{name}.py')}")
        self.asked.update(names)

    def job(self, rule: str, wildcard: str) -> Job | None:
        """A rule with one job has no wildcard."""
        return self._by_rule.get((rule, wildcard))

    def maker_of(self, file: str) -> Job | None:
        """The job behind a file of the results that no rule declares."""
        if job := self._by_file.get(file):
            return job
        exists = (self.freshness.results / file).exists()
        for job in reversed(self.freshness.planned.values()):
            if file.startswith(job.prefixes) and (not exists or self.freshness.makers.get(file) == job.manifest):
                return job
        return None

    def undeclared_files(self) -> list[str]:
        """The files of the wanted jobs that are on disk, and that no rule declares."""
        manifests = filter(None, map(self.freshness.last_run, self.wanted))
        return [name for last in manifests for name in last.files if name not in last.outputs and self.maker_of(name)]

    @cached_property
    def earlier_sections(self) -> list[str]:
        """The experiments whose tables are in the results now."""
        return [name for name in self.experiments if any(self.freshness.results.glob(f"experiments/{name}/*.csv"))]

    @cached_property
    def wanted(self) -> list[Job]:
        """The study up to its report and provenance, with the experiments that were asked for or can stay."""
        main = set(closure(self.plan.jobs))
        sections = [jobs for name, jobs in self.experiments.items() if name in self.asked or self._can_stay(name, main)]
        last = [self.plan.report([jobs[-1] for jobs in sections]), self.provenance]
        self.freshness.add(last)
        return closure([*self.plan.jobs, *(job for jobs in sections for job in jobs), *last])

    @cached_property
    def provenance(self) -> Job:
        local_models = {text: model.identity for (text, _), model in self.plan.sources.models.items() if model.path}
        settings = provenance.Provenance(config=self.plan.config.model_dump(mode="json"), local_models=local_models)
        return Job(provenance.STEP, settings=settings)

    def _can_stay(self, name: str, main: set[Job]) -> bool:
        """Whether the last report has its section, and renewing that takes no training or drawing of its own."""
        workloads = (self.forecast.workload(job) for job in closure(self.experiments[name]) if job not in main)
        return name in self.earlier_sections and not any(left.trains or left.images_to_draw for left in workloads)

    @cached_property
    def _by_rule(self) -> dict[tuple[str, str], Job]:
        jobs = [*self.wanted, *self.freshness.planned.values()]
        return {(job.step.name, wildcard): job for job in jobs for wildcard in ("", job.wildcard or job.name)}

    @cached_property
    def _by_file(self) -> dict[str, Job]:
        return {file: job for job in self._by_rule.values() for file in job.files}
