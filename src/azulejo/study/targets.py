"""Every job that can be asked for, and which experiments the report takes in."""

from functools import cached_property
from pathlib import Path

from azulejo.errors import InputError
from azulejo.files.weights import TRAINING_RULES
from azulejo.steps.settings.scoring import Provenance
from azulejo.study.experiments import experiment_job
from azulejo.study.forecast import Forecast
from azulejo.study.job import Job, closure
from azulejo.study.plan import Plan
from azulejo.study.pretraining import pocket_jobs
from azulejo.study.smoke import smoke_job

_COSTLY = (*TRAINING_RULES, "generate")


class Targets:
    """Experiments must be asked for before the report's jobs are first looked at."""

    def __init__(self, plan: Plan, modules: dict[str, Path], forecast: Forecast) -> None:
        self.plan, self.forecast = plan, forecast
        self.experiments: dict[str, Job] = {}
        # Why an experiment cannot run on this collection. That matters only once it is asked for.
        self.impossible: dict[str, str] = {}
        for name, module in modules.items():
            try:
                self.experiments[name] = experiment_job(plan, name, module)
            except InputError as error:
                self.impossible[name] = str(error)
        self.asked: set[str] = set()
        self.smoke = smoke_job(plan)
        self.pocket, self.symmetric = pocket_jobs(plan.config.pocket, plan.sources.vae())

    def ask_for(self, *names: str) -> None:
        for name in names:
            if name not in self.experiments:
                raise InputError(f"{name}: {self.impossible.get(name, f'there is no workflow/experiments/{name}.py')}")
        self.asked.update(names)

    @cached_property
    def earlier_sections(self) -> list[str]:
        """The experiments whose tables are in the results now."""
        folder = self.forecast.results / "experiments"
        return [name for name in self.experiments if any(path.is_file() for path in (folder / name).glob("*.csv"))]

    @cached_property
    def sections(self) -> list[str]:
        """Those asked for, and those of the last report that need no training or drawing to stay."""

        def stays(name: str) -> bool:
            costly = (job for job in closure([self.experiments[name]]) if job.rule in _COSTLY and job not in main)
            return name in self.earlier_sections and not any(self.forecast.of(job).is_costly for job in costly)

        main = set(closure([self.plan.figures]))
        return [name for name in self.experiments if name in self.asked or stays(name)]

    @cached_property
    def provenance(self) -> Job:
        """The last job of the main study."""
        plan = self.plan
        report = plan.report([self.experiments[name] for name in self.sections])
        local_models = {text: model.identity for (text, _), model in plan.sources.models.items() if model.path}
        settings = Provenance(config=plan.config.model_dump(mode="json"), local_models=local_models)
        return Job("provenance", "study", settings, {"jobs": closure([report])})

    @cached_property
    def jobs(self) -> list[Job]:
        return closure([self.provenance, *self.experiments.values(), self.smoke, self.pocket, self.symmetric])
