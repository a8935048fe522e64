"""The study as the Snakefile sees it. Only Snakemake's public interface is used, here and in the rules."""

import atexit
import gc
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from snakemake.io import ancient
from snakemake.utils import update_config

from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.study.code import STATE
from azulejo.study.invocation import Invocation
from azulejo.study.orders import Order, Site
from azulejo.study.planner import Planner
from azulejo.study.preemption import report_preemption_as_failure
from azulejo.study.pretraining import FOLDER
from azulejo.study.start import check_cards, start_once

# Of the Snakefile, rules and scripts that this package works with.
WORKFLOW_VERSION = 3
# No rule makes this, so Snakemake concludes that the job cannot run, and takes a file that exists as it is.
_UNPLANNED = "a job that is not in this study's plan"
# Workflows that use the study as a module twice build the two in the same order in every process.
_NUMBERS = count()


class Study:
    def __init__(self, config: dict[str, Any], folder: Path, workflow_version: object) -> None:
        if workflow_version != WORKFLOW_VERSION:
            sys.exit("Error: this Snakefile is from another azulejo; in its folder, run: azulejo upgrade .")
        # Names the run's folder to the Snakemake processes that the main one starts.
        self.variable = f"AZULEJO_RUN_{next(_NUMBERS)}"
        self.invocation = Invocation(sys.argv[1:])
        # None in the processes that the main one starts.
        self.planner: Planner | None = None
        self.run = Path(os.environ.get(self.variable, ""))
        if self.variable in os.environ and self.run.is_dir() and Site.load(self.run).directory == os.getcwd():
            self.site = Site.load(self.run)
        else:
            self.site = self._plan(config, folder)
        self.results = Path(self.site.results)
        self.order = cache(self._order)

    def jobs_of(self, rule: str) -> "Jobs":
        return Jobs(lambda wildcards: self.order(rule, next(iter(wildcards), "")))

    def report_with(self, *experiments: str) -> Callable[[Any], list[str]]:
        """The input of a target: the report, with a section for each of these experiments."""

        def inputs(_: Any) -> list[str]:
            with _stopping_cleanly():
                if self.planner:
                    self.planner.targets.ask_for(*experiments)
            return self._final_files()

        return inputs

    def report_with_all(self, _: Any) -> list[str]:
        """The same with every experiment that the collection can support."""
        if self.planner:
            self.planner.targets.asked |= self.planner.targets.experiments.keys()
            for name, reason in self.planner.targets.impossible.items():
                print(f"Left out {name}: {reason}", file=sys.stderr)
        return self._final_files()

    def maker_of(self, wildcards: Any) -> str:
        """The manifest that lists a file of the results."""
        job = self.planner and self.planner.maker_of(wildcards.file)
        return str(self.results / job.manifest) if job else _UNPLANNED

    def start(self) -> None:
        """For `onstart`."""
        if self.planner and not self.invocation.touches:
            with _stopping_cleanly():
                # Jobs on a cluster or under conda have other cards or another torch, and check for themselves.
                if not (self.invocation.on_slurm or self.invocation.deploys):
                    check_cards(self.planner.config.compute.device)
                _say(self.planner.explain())
                start_once(self.run)

    def announce(self) -> None:
        """For `onsuccess`."""
        if self.planner:
            reached, results = self.planner.reached, self.results.resolve()
            lines = self.planner.remarks() + self.planner.job_remarks()
            if self.planner.targets.pocket in reached:
                lines.append(f"New pocket model: {results / FOLDER / 'model'}")
            if self.planner.targets.symmetric in reached:
                lines.append(f"New symmetric UNet: {results / FOLDER / 'symmetric_unet'}")
            _say(lines + [f"Report: {results / paths.REPORT}"] * (results / paths.REPORT).exists())

    def _plan(self, config: dict[str, Any], folder: Path) -> Site:
        # A module gets no `configfile`, and Snakemake puts a later file's keys first, which would reorder the methods.
        merged = yaml.safe_load((folder / "config/config.yaml").read_bytes())
        update_config(merged, config)
        self.run, self.inventory = STATE / "runs" / uuid.uuid4().hex, Inventory(STATE / "inventory.json")
        self.run.mkdir(parents=True)
        atexit.register(self._finish)
        with _stopping_cleanly():
            self.invocation.check_quoting()
            self.planner = Planner(merged, folder, self.run, self.inventory)
        site = self.planner.site()
        site.save(self.run)
        os.environ[self.variable] = str(self.run)
        if self.invocation.on_slurm:
            report_preemption_as_failure(self.run / "bin")
        return site

    def _order(self, rule: str, wildcard: str) -> Order | None:
        if self.planner is None:
            return Order.load(self.run, f"{rule}/{wildcard}")
        with _stopping_cleanly():
            order = self.planner.order(rule, wildcard)
        if order and not self.invocation.dry_run:
            order.save(self.run, f"{rule}/{wildcard}")
        return order

    def _final_files(self) -> list[str]:
        files = [paths.REPORT, paths.PROVENANCE]
        if self.planner and self.invocation.deletes_output:
            files += self.planner.undeclared_files(self.planner.targets.provenance)
        return [str(self.results / name) for name in files]

    def _finish(self) -> None:
        if self.planner and self.invocation.touches:
            self.planner.accept_touched()
        if self.planner and self.invocation.dry_run:
            _say(self.planner.remarks() + self.planner.explain())
        shutil.rmtree(self.run, ignore_errors=True)
        with suppress(OSError):
            self.inventory.save()
        # Collecting Snakemake's objects as Python ends takes a second.
        gc.freeze()


class Jobs:
    """The input, params and resource functions of one rule."""

    def __init__(self, order_of: Callable[[Any], Order | None]) -> None:
        self.order_of = order_of

    def due(self, wildcards: Any) -> str:
        """A file that is newer than the job's outputs exactly when their content keys say that it is stale."""
        order = self.order_of(wildcards)
        return order.due if order else _UNPLANNED

    def manifests(self, role: str) -> Callable[[Any], list[str]]:
        """Of the jobs that it needs in this role. Each lists the files that its job made."""
        return self._inputs(lambda order: order.manifests.get(role, []))

    def files(self, role: str, ending: str = "") -> Callable[[Any], list[str]]:
        """The declared outputs of the jobs that it needs in this role."""
        return self._inputs(lambda order: [name for name in order.files[role] if name.endswith(ending)])

    def sources(self, role: str) -> Callable[[Any], list[str]]:
        """The user's own files. Snakemake takes braces for wildcards, so a name with any is only in the ticket."""
        return self._inputs(lambda order: [name for name in order.sources.get(role, ()) if "{" not in name])

    def adapter(self, wildcards: Any) -> list[str]:
        return self._inputs(lambda order: order.adapter)(wildcards)

    def models(self, wildcards: Any) -> dict[str, str]:
        """For `unpack`: by role, a model's own file or folder, or the manifest of its download."""
        order = self.order_of(wildcards)
        return (
            {role: ancient(name) if name in order.given else name for role, name in order.models.items()}
            if order
            else {}
        )

    def settings(self, wildcards: Any) -> dict[str, Any]:
        """All that decides the job's result."""
        return self._planned(wildcards).settings

    def ticket(self, wildcards: Any, threads: int) -> dict[str, Any]:
        """What does not. Snakemake tracks no param that depends on `threads`, so a change in this reruns nothing."""
        ticket = self._planned(wildcards).ticket
        return ticket | {"machine": ticket["machine"] | {"threads": threads}}

    def memory(self, wildcards: Any, attempt: int) -> int:
        return int(self._planned(wildcards).mem_mb * attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return int(self._planned(wildcards).minutes * attempt)

    def _planned(self, wildcards: Any) -> Order:
        order = self.order_of(wildcards)
        assert order is not None, "Snakemake asks only about jobs whose inputs can be made"
        return order

    def _inputs(self, choose: Callable[[Order], list[str]]) -> Callable[[Any], list[str]]:
        def inputs(wildcards: Any) -> list[str]:
            if (order := self.order_of(wildcards)) is None:
                return []
            given = set(order.given)
            return [ancient(name) if name in given else name for name in choose(order)]

        return inputs


def _say(lines: list[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
