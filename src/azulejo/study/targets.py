"""The named targets, and the jobs behind each."""

from collections.abc import Set
from pathlib import Path

from azulejo.errors import InputError
from azulejo.study.experiments import EXPERIMENTS
from azulejo.study.job import Job, closure
from azulejo.study.plan import Plan
from azulejo.study.pretraining import pocket_job


class Targets:
    def __init__(self, plan: Plan) -> None:
        self.results = Path(plan.config.results)
        self.experiments: dict[str, Job] = {}
        # Why an experiment cannot run on this collection. That matters only once it is asked for.
        self.impossible: dict[str, str] = {}
        for name, plan_experiment in EXPERIMENTS.items():
            try:
                self.experiments[name] = plan_experiment(plan)
            except InputError as error:
                self.impossible[name] = str(error)
        self.report = plan.report()
        local_models = {text: model.identity for (text, _), model in plan.sources.models.items() if model.path}
        record = {"config": plan.config.model_dump(mode="json"), "local_models": local_models}
        self.provenance = Job("provenance", "study", record, {"report": [self.report]})
        self.apart = {"smoke": plan.smoke(), "pocket": pocket_job(plan.config.pocket, plan.sources.vae())}
        self.jobs = closure([self.provenance, *self.experiments.values(), *self.apart.values()])

    def choose(self, requested: Set[str]) -> list[Job]:
        """The last jobs of what was asked for. The report also keeps the experiments that are still current."""
        if refused := sorted(requested & self.impossible.keys()):
            raise InputError(f"{refused[0]}: {self.impossible[refused[0]]}")
        self.report.unkeyed["sections"] = [
            job
            for name, job in self.experiments.items()
            if requested & {name, "everything"} or (self.results / job.manifest).exists()
        ]
        self.provenance.unkeyed["jobs"] = closure([self.report])
        goals = [job for name, job in self.apart.items() if name in requested]
        return goals if requested and requested <= self.apart.keys() else [*goals, self.provenance]
