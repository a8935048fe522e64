"""The main process's view of a run: it plans, writes each job's order as Snakemake asks for it, and explains."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from azulejo.collection.inventory import Inventory
from azulejo.files import paths
from azulejo.files.manifest import find_manifest
from azulejo.files.modules import load_module
from azulejo.files.weights import TRAINING_RULES
from azulejo.steps.contract import Machine
from azulejo.study import explanation, guards, resources
from azulejo.study.code import PACKAGE, STATE
from azulejo.study.due import DueFiles
from azulejo.study.experiments import find_experiments
from azulejo.study.forecast import Forecast
from azulejo.study.freshness import Freshness
from azulejo.study.job import Job, closure
from azulejo.study.orders import Order, Site
from azulejo.study.parsing import parse_config
from azulejo.study.plan import Plan
from azulejo.study.record import Record, read_record, tile_records
from azulejo.study.retiring import Retirement, manifests_in
from azulejo.study.start import Start
from azulejo.study.targets import Targets
from azulejo.study.timings import Timings

_SHOWN_REMARKS = 10


class Planner:
    def __init__(self, raw_config: dict[str, Any], folder: Path, run: Path, inventory: Inventory) -> None:
        modules = find_experiments(folder)
        self.config = config = parse_config(
            raw_config, {name: load_module(own).Settings for name, own in modules.items()}
        )
        self.results, self.run = Path(config.results), run
        self.earlier = read_record(self.results) if self.results.is_dir() else Record()
        self.plan = Plan(config, inventory, Path(os.path.relpath(folder)), self.earlier.pins)
        self.freshness = Freshness(self.results, inventory, folder / "workflow/scripts")
        self.targets = Targets(self.plan, modules, Forecast(self.freshness))
        rows = self.plan.ingest.settings.rows
        self.record = Record(config.model_dump(mode="json"), tile_records(rows), self.plan.pins.versions)
        guards.refuse_foreign_files(self.results)
        guards.refuse_other_study(self.results, self.earlier, self.record)
        self.due = DueFiles(STATE / "due", self.freshness)
        conditions = [config.backbone.size, config.compute.device, config.compute.threads]
        self.timings = Timings(self.results, conditions, config.compute.seconds_per_step)
        # The jobs that Snakemake has asked about, and when each stale one's manifest was last written.
        self.reached: list[Job] = []
        self.times: dict[Job, int] = {}
        self.start: Start | None = None

    def site(self) -> Site:
        config = self.config
        on_cpu, on_gpu = (
            resources.site_resources(config.cluster, gpu) for gpu in (False, config.compute.device == "gpu")
        )
        return Site(os.getcwd(), config.results, config.compute.threads, on_cpu, on_gpu)

    def order(self, rule: str, wildcard: str) -> Order | None:
        """None for a job that is not in the plan."""
        if (job := self._jobs.get((rule, wildcard))) is None:
            return None
        due = self.due.settle(job)
        self.reached.append(job)
        if self.freshness.fault(job):
            self.times[job] = self._time_of(job)
        if self.start is None or self.freshness.fault(job):
            self._prepare_start(job)
        return self._order(job, due)

    def maker_of(self, file: str) -> Job | None:
        """The job behind a file of the results that no rule declares."""
        if job := self._by_file.get(file):
            return job
        for job in reversed(self.targets.jobs):
            if file.startswith(job.prefixes):
                manifest = self.freshness.stored(job)
                if not (self.results / file).exists() or (manifest and file in manifest.files):
                    return job
        return None

    def undeclared_files(self, goal: Job) -> list[str]:
        """The files that are on disk from this job and those before it, and that no rule declares."""
        manifests = filter(None, map(self.freshness.stored, closure([goal])))
        return [name for own in manifests for name in own.files if name not in own.outputs and self.maker_of(name)]

    def explain(self) -> list[str]:
        """Why the jobs that Snakemake has reached are stale and what they cost, and what will limit the verdicts."""
        shortage = [self.plan.shortage] if self.plan.shortage and self.plan.aggregate in self.reached else []
        if not self.times or self.start is None:
            return shortage
        targets, on_gpu = self.targets, self.config.compute.device == "gpu"
        lines = [explanation.why(self.reached, self.freshness, self.earlier, self.record)]
        lines += explanation.how_much(self.reached, targets.forecast, self.timings, on_gpu)
        lines += [
            f"{own['repository']} is looked for in the cache, and downloaded if it is not there."
            for own in self.start.downloads.values()
        ]
        if Retirement(**self.start.retirement).summaries:
            lines.append(f"The outdated tables, figures and report move into {self.results / paths.HISTORY}.")
        left = [name for name in targets.earlier_sections if targets.experiments[name] not in self.reached]
        if left := [name for name in left if self.freshness.fault(targets.experiments[name])]:
            lines.append(f"So do these experiments; to renew them, run: snakemake {' '.join(left)}")
        return lines + self.plan.pins.remarks + shortage

    def remarks(self) -> list[str]:
        """On what the user's files hold that is not read, or may not be read as meant."""
        shown, more = self.plan.remarks[:_SHOWN_REMARKS], len(self.plan.remarks) - _SHOWN_REMARKS
        return [*map(str, shown), *[f"And {more} more notes; `azulejo check` lists them all."] * (more > 0)]

    def job_remarks(self) -> list[str]:
        """What the jobs of a finished run had to say, such as which tiles they could not serve."""
        jobs = (job for job in self.reached if job.rule in ("generate", *TRAINING_RULES))
        manifests = filter(None, (find_manifest(self.results / job.manifest) for job in jobs))
        return list(dict.fromkeys(remark for manifest in manifests for remark in manifest.data.get("remarks", ())))

    def accept_touched(self) -> None:
        """After `--touch`: the stale jobs that Snakemake touched count as current from now on."""
        for job in closure(self.times):
            if job in self.times and self._time_of(job) > self.times[job]:
                self.freshness.accept(job)

    @cached_property
    def _jobs(self) -> dict[tuple[str, str], Job]:
        """By rule and wildcard. A rule with one job has no wildcard."""
        return {(job.rule, wildcard): job for job in self.targets.jobs for wildcard in ("", job.wildcard or job.name)}

    @cached_property
    def _by_file(self) -> dict[str, Job]:
        return {file: job for job in self.targets.jobs for file in job.files}

    def _time_of(self, job: Job) -> int:
        manifest = self.results / job.manifest
        return manifest.stat().st_mtime_ns if manifest.exists() else 0

    def _prepare_start(self, job: Job) -> None:
        changed = self.start is None
        if self.start is None:
            self.start = Start(
                self.config.results, self.plan.claim, asdict(self.record), asdict(self._retirement()), {}
            )
        for model in job.models.values() if self.freshness.fault(job) else ():
            if model.fetch and model.fetch.manifest not in self.start.downloads and self._left_the_cache(model.fetch):
                self.start.downloads[model.fetch.manifest], changed = model.fetch.params, True
        if changed:
            self.start.save(self.run)

    def _left_the_cache(self, fetch: Job) -> bool:
        """A copied folder leaves its downloads behind, and format 1 could take the wrong files for complete."""
        manifest = self.freshness.stored(fetch)
        if manifest is None or self.freshness.fault(fetch):
            return False
        return not manifest.run.get("by_listing") or not all(map(os.path.exists, manifest.run["downloaded"]))

    def _retirement(self) -> Retirement:
        wanted = [job for job in closure([self.targets.provenance]) if self.freshness.fault(job)]
        planned = {job.manifest: job for job in self.targets.jobs}
        # This takes over the manifests of format 1 that still hold, so it comes before the folder is listed.
        for job in closure(self.targets.experiments.values()):
            self.freshness.stored(job)
        pinned = [path.relative_to(self.results).as_posix() for path in self.plan.pins.held]
        outdated = [
            name
            for name in manifests_in(self.results)
            if name not in pinned and (name not in planned or self.freshness.fault(planned[name]))
        ]
        return Retirement(
            outdated,
            [job.manifest for job in wanted],
            [name for job in wanted for name in job.outputs + job.files],
            pinned,
        )

    def _order(self, job: Job, due: Path) -> Order:
        def placed(name: str) -> str:
            return str(self.results / name)

        sources = {
            role: {name: str(path) for name, path in own.items()} if isinstance(own, dict) else str(own)
            for role, own in job.sources.items()
        }
        listed = {role: sorted(set(own.values())) if isinstance(own, dict) else [own] for role, own in sources.items()}
        adapter = [str(job.adapter.file)] if job.adapter else []
        given = [
            *(path for own in listed.values() for path in own),
            *(str(own.path) for own in job.models.values() if own.path),
        ]
        ticket = {
            "label": job.label,
            "key": job.key,
            "parts": job.parts,
            "step": job.step,
            "code": job.code,
            "script": self.freshness.script_digest(job),
            "package": str(PACKAGE.parent),
            "run": str(self.run),
            "results": self.config.results,
            "timings": str(self.timings.folder),
            "machine": self.config.compute.model_dump(include=set(Machine.model_fields)),
            "needs": {need.label: placed(need.manifest) for need in job.upstream},
            "sources": sources,
        }
        return Order(
            str(due),
            {role: [placed(need.manifest) for need in needs] for role, needs in job.needs.items()},
            {role: [placed(name) for need in needs for name in need.outputs] for role, needs in job.needs.items()},
            listed,
            {role: placed(own.fetch.manifest) if own.fetch else str(own.path) for role, own in job.models.items()},
            adapter,
            given + (adapter if job.adapter and not job.adapter.training else []),
            job.params,
            ticket,
            resources.memory_mb(job, self.config.compute),
            resources.minutes(job, self.timings),
        )
