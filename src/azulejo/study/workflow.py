"""The plan in Snakemake's terms: the files, params and resources of each rule."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from snakemake.io import ancient

from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.manifest import withdraw
from azulejo.study import resources
from azulejo.study.config import parse_config
from azulejo.study.job import Job, closure
from azulejo.study.plan import Plan
from azulejo.study.pretraining import FOLDER
from azulejo.study.staleness import pending
from azulejo.study.targets import Targets

_SUMMARIES = {"distances", "aggregate", "figures", "report", "provenance"}
_INVENTORY = Path(".snakemake/azulejo/inventory.json")


class Study:
    def __init__(self, raw_config: dict[str, Any], workflow: Any, folder: Path) -> None:
        self.workflow = workflow
        inventory = Inventory(_INVENTORY)
        with _stopping_cleanly():
            try:
                self.config = parse_config(
                    raw_config, yaml.safe_load((folder / "config/config.yaml").read_bytes())["methods"]
                )
                self.plan = Plan(self.config, inventory, Path(os.path.relpath(folder)))
                self.targets = Targets(self.plan)
            finally:
                inventory.save()
        self.results = Path(self.config.results)
        self.threads = self.config.compute.threads
        self.gpus = int(self.config.compute.device == "gpu")
        self.on_cpu, self.on_gpu = (self.config.cluster.resources(gpu) for gpu in (False, bool(self.gpus)))
        self.jobs: dict[tuple[str, str | None], Job] = {}
        for job in self.targets.jobs:
            self.jobs[job.rule, f"{job.name}.{job.key}"] = self.jobs[job.rule, None] = job

    def path(self, name: str) -> str:
        return str(self.results / name)

    def target(self, name: str | None = None) -> Callable[[Any], list[Any]]:
        """Every manifest behind a target, as Snakemake looks no further up than a file that exists."""
        return lambda _: self._edges([self.targets.apart[name] if name else self.targets.provenance], closure)

    def manifest(self, rule: str) -> str:
        """The output of a rule with many jobs."""
        return self.path(f"{paths.manifest_folder(rule)}/{{job}}.json")

    def only_manifest(self, rule: str) -> str:
        """The output of a rule with one job."""
        return self.path(self._job(rule, None).manifest)

    def log(self, rule: str, many: bool = True) -> str:
        return self.path(f"logs/{rule}/{{job}}.log" if many else f"logs/{rule}.log")

    def inputs(self, rule: str) -> Callable[[Any], list[Any]]:
        # The sheet is checked and the folder claimed before the first tile is written.
        first = [ancient(self.path(paths.ANNOTATIONS))] if rule.startswith("align_") else []
        return lambda wildcards: first + self._edges(self._job(rule, wildcards), lambda job: job.upstream)

    def job(self, rule: str) -> Callable[[Any], dict[str, Any]]:
        return lambda wildcards: self._job(rule, wildcards).describe(self.results, self.config.compute.model_dump())

    def memory(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: resources.memory_mb(self._job(rule, wildcards), self.config.compute)

    def minutes(self, rule: str) -> Callable[[Any], int]:
        return lambda wildcards: resources.minutes(self._job(rule, wildcards), self.config.compute)

    def check_cards(self) -> None:
        """Jobs on a cluster or under conda have other cards or another torch, and check for themselves."""
        here = not (self.workflow.non_local_exec or self.workflow.deployment_settings.deployment_method)
        if here and self.config.compute.device != "cpu" and shutil.which("nvidia-smi"):
            fault = subprocess.run([sys.executable, "-m", "azulejo.cards"], stdout=subprocess.PIPE, text=True).stdout
            if fault and self.gpus:
                sys.exit(f"Error: {fault}")
            if fault:
                print(f"Running on the CPU: {fault}", file=sys.stderr)

    def withdraw_summaries(self) -> None:
        """Outdated ones go first, so that a run which stops short of them leaves no old number."""
        due = {job.rule.name for job in self.workflow.dag.needrun_jobs()} | {job.rule for job in self._waiting}
        for rule in due & _SUMMARIES:
            withdraw(self.results, paths.manifest_folder(rule))

    def announce(self) -> None:
        requested, results = self.workflow.dag_settings.targets, self.results.resolve()
        lines = [str(remark) for remark in self.plan.remarks[:10]]
        lines += [
            f"Left out {name}: {why}" for name, why in self.targets.impossible.items() if "everything" in requested
        ]
        if "smoke" in requested:
            lines.append((results / paths.SMOKE_FINDINGS).read_text())
        if "pocket" in requested:
            lines.append(f"New pocket model: {results / FOLDER / 'model'}")
        if (results / self.targets.report.manifest).exists():
            lines.append(f"Report: {results / paths.REPORT}")
        print("\n".join(lines), file=sys.stderr)

    @cached_property
    def _waiting(self) -> set[Job]:
        """The stale jobs. Known only once Snakemake knows its targets."""
        settings = self.workflow.dag_settings
        with _stopping_cleanly():
            goals = self.targets.choose(set(settings.targets))
            return pending(goals, self.results) if self.workflow.is_main_process else set()

    @cached_property
    def _live(self) -> set[Job]:
        """The jobs whose running makes those below them run."""
        settings = self.workflow.dag_settings
        if settings is None:
            return set()
        # Manifests decide what is stale. Snakemake's own triggers would also fire on a copied folder.
        settings.rerun_triggers = frozenset()
        # Asked for a table that exists, Snakemake would not miss the manifest beside it.
        by_file = any(map(os.path.isfile, settings.targets))
        outdated = [job.manifest for job in self._waiting if by_file or (self.results / job.manifest).exists()]
        self.workflow.dag.forcefiles.update(map(self.path, outdated))
        return set(self.targets.jobs) if settings.forcerun or settings.forceall else self._waiting

    def _edges(self, start: Any, follow: Callable[[Any], list[Job]]) -> list[Any]:
        """A current manifest is `ancient`, so that its timestamp counts for nothing."""
        live = self._live
        # A download that is only repeated must not rerun what is already made from it.
        renewed = isinstance(start, Job) and start not in live
        return [
            self.path(job.manifest) if job in live and not renewed else ancient(self.path(job.manifest))
            for job in follow(start)
        ]

    def _job(self, rule: str, wildcards: Any) -> Job:
        name = wildcards.get("job") if wildcards else None
        if (rule, name) not in self.jobs:
            sys.exit(f"Error: the sheet, config or code changed after {rule} {name} was planned; start snakemake again")
        return self.jobs[rule, name]


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
