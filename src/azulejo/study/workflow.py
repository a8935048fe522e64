"""The study as the Snakefile sees it."""

import atexit
import gc
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from azulejo.cluster import watching
from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files import digest, paths
from azulejo.files.atomic import read_json, write_json
from azulejo.steps.contract import Step
from azulejo.steps.job_file import JobFile
from azulejo.study import command_line, guards
from azulejo.study.job import Job
from azulejo.study.job_files import JobFiles
from azulejo.study.parsing import parse_config
from azulejo.study.planner import Planner
from azulejo.study.rule_jobs import UNPLANNED, RuleJobs
from azulejo.study.start import start_once

# Of the Snakefile, rules and scripts that this package works with.
WORKFLOW_VERSION = 4
# Workflows that use the study as a module twice build the two in the same order in every process.
_NUMBERS = count()


class Study:
    """The main process plans when Snakemake first asks. The processes that it starts read its job files."""

    def __init__(self, config: dict[str, Any], folder: Path, workflow_version: object, workflow: Any = None) -> None:
        if workflow_version != WORKFLOW_VERSION:
            sys.exit("Error: this Snakefile is from another azulejo; in its folder, run: azulejo upgrade .")
        self.folder, self.workflow = folder, workflow
        # Names the run's folder to the processes that the main one starts.
        self.variable = f"AZULEJO_RUN_{next(_NUMBERS)}"
        self.run = Path(os.environ.get(self.variable, ""))
        # The path is from the working directory, so a study that a job starts elsewhere does not find this run.
        self.is_main = not (self.variable in os.environ and self.run.is_dir())
        if self.is_main:
            self._set_up_run(config)
        self.site = read_json(self.run / "site.json")
        self.results, self.threads = Path(self.site["results"]), self.site["threads"]
        self.job_folder = paths.STATE / "job_files" / digest.of_data(self.site["results"])
        self.added_jobs: list[Job] = []
        self.job_file = cache(self._job_file)

    def jobs_of(self, step: Step) -> RuleJobs:
        """For the rule of a step whose jobs are in the plan."""
        return RuleJobs(step, self.site, partial(self.job_file, step.name))

    def one_job_of(self, step: Step, **settings: Any) -> RuleJobs:
        """For the rule of a step that the plan does not know: it has one job, with these settings."""
        if not (self.folder / step.script).exists():
            sys.exit(f"Error: the step {step.name} needs a script with the name of its module, {step.script}")
        self.added_jobs.append(Job(step, settings=step.settings(**settings)))
        return self.jobs_of(step)

    def report_with(self, *experiments: str) -> Callable[[Any], list[str]]:
        """The input of a target: the report, with a section for each of these experiments."""

        def inputs(_: Any) -> list[str]:
            files = [paths.REPORT, paths.PROVENANCE]
            if self.is_main:
                with _stopping_cleanly():
                    self.planner.targets.ask_for(*experiments)
                if any(argument.startswith("--delete-a") for argument in sys.argv):
                    files += self.planner.targets.undeclared_files()
            return [str(self.results / name) for name in files]

        return inputs

    def report_with_all(self, wildcards: Any) -> list[str]:
        """The input of a target: the report, with every experiment that the collection can support."""
        if not self.is_main:
            return self.report_with()(wildcards)
        _say([f"Left out {name}: {reason}" for name, reason in self.planner.targets.impossible.items()])
        return self.report_with(*self.planner.targets.experiments)(wildcards)

    def maker_of(self, wildcards: Any) -> str:
        """The manifest that lists a file of the results."""
        job = self.planner.targets.maker_of(wildcards.file) if self.is_main else None
        return str(self.results / job.manifest) if job else UNPLANNED

    def if_stale(self, needed: Path) -> Callable[[Any], str]:
        """The input of a rule that makes job files: a stale job waits for `needed`, and a current one for nothing."""

        def inputs(wildcards: Any) -> str:
            stale = map(self.job_files.written.get, self.planner.stale) if self.is_main else ()
            return str(needed) if self.job_folder / wildcards.job in stale else UNPLANNED

        return inputs

    def start(self) -> None:
        """For `onstart`."""
        if "planner" in vars(self) and self.planner.start:
            with _stopping_cleanly():
                # Jobs on a cluster or under conda have other cards or another torch, and check for themselves.
                if self.workflow.local_exec and not self.workflow.deployment_settings.deployment_method:
                    _check_cards(self.config.compute.device)
                _say(self.planner.explain())
                start_once(self.run)

    def announce(self) -> None:
        """For `onsuccess`."""
        if "planner" in vars(self):
            _say(self.planner.plan.remarks(self.planner.reached) + self.planner.job_remarks())
            if (self.results / paths.REPORT).exists():
                _say([f"Report: {self.results.resolve() / paths.REPORT}"])

    @cached_property
    def planner(self) -> Planner:
        with _stopping_cleanly():
            self.lock = guards.open_results(self.results, to_run=self._runs_jobs)
            planner = Planner(self.config, self.folder, self.inventory, self.added_jobs)
            if self._runs_jobs:
                self.lock = self.lock or guards.lock_results(self.results)
                if self.workflow.executor_plugin.name == "slurm":
                    guards.refuse_apostrophes(command_line.config_settings(sys.argv))
                    watching.watch(self.run / "bin", self.results)
        return planner

    @cached_property
    def job_files(self) -> JobFiles:
        return JobFiles(self.job_folder, self.config, self.planner.forecast, self.variable)

    @property
    def _runs_jobs(self) -> bool:
        """False for a dry run, and for `--summary`, `--dag` and the like."""
        return self.workflow.executor_plugin is not None and not self.workflow.dryrun

    def _set_up_run(self, given: dict[str, Any]) -> None:
        # A module gets no `configfile`, and Snakemake puts a later file's keys first, which would reorder the methods.
        shipped = self.folder / "config/config.yaml"
        merged = yaml.safe_load(shipped.read_bytes())
        update_config(merged, given)
        with _stopping_cleanly():
            command_line.refuse_repetitions(sys.argv[1:], [shipped, *self.workflow.configfiles])
            self.config = config = parse_config(merged, self.folder)
        self.run, self.inventory = paths.STATE / "runs" / uuid.uuid4().hex, Inventory(paths.STATE / "inventory.json")
        site = {"results": config.results, "threads": config.compute.threads, "max_minutes": config.cluster.max_minutes}
        site |= {
            "cpu": config.cluster.resources(gpu=False),
            "gpu": config.cluster.resources(config.compute.device == "gpu"),
        }
        write_json(self.run / "site.json", site)
        os.environ[self.variable] = str(self.run)
        atexit.register(self._finish)

    def _job_file(self, rule: str, wildcard: str) -> tuple[Path, JobFile] | None:
        """None for a job that is not in the plan. The run's folder has a link to each job file, for other processes."""
        pointer = self.run / digest.of_data([rule, wildcard])
        if not self.is_main:
            return (pointer.readlink(), JobFile.load(pointer.readlink())) if pointer.is_symlink() else None
        with _stopping_cleanly():
            if (job := self.planner.targets.job(rule, wildcard)) is None:
                return None
            path, content = self.job_files.write(job)
            self.planner.reach(job)
        pointer.symlink_to(path)
        if self._runs_jobs and not self.workflow.touch:
            self.planner.save_start(self.run)
        return path, content

    def _finish(self) -> None:
        if "planner" in vars(self):
            if self.workflow.dryrun:
                _say(self.planner.plan.remarks(self.planner.reached) + self.planner.explain())
            elif self.workflow.touch:
                self.planner.accept_touched()
            elif self._runs_jobs:
                _say([] if self.workflow.local_exec else watching.cancellations(self.results))
                self.job_files.remove_others()
        shutil.rmtree(self.run, ignore_errors=True)
        with suppress(OSError):
            self.inventory.save()
        # Collecting Snakemake's objects as Python ends takes a second.
        gc.freeze()


def _check_cards(device: str) -> None:
    """In a process of its own, as it takes torch."""
    if device != "cpu" and shutil.which("nvidia-smi"):
        fault = subprocess.run([sys.executable, "-m", "azulejo.cards"], stdout=subprocess.PIPE, text=True).stdout
        if fault and device == "gpu":
            raise InputError(fault)
        if fault:
            _say([f"Running on the CPU: {fault}"])


def _say(lines: list[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError) as error:
        sys.exit(f"Error: {error}")
