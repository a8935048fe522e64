"""One run as its main process sees it: the jobs that Snakemake has asked about, and what to say of them."""

import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from azulejo.collection.inventory import Inventory
from azulejo.diffusion.prompts import prompts_in, refuse_foreign_syntax
from azulejo.files import paths
from azulejo.files.atomic import read_json, write_json
from azulejo.files.manifest import manifests_in
from azulejo.files.store import Store
from azulejo.files.usage import now
from azulejo.study import explanation, guards
from azulejo.study.config import Config
from azulejo.study.forecast import Forecast
from azulejo.study.freshness import Freshness
from azulejo.study.history import Outdated
from azulejo.study.job import Job, closure
from azulejo.study.plan import Plan
from azulejo.study.record import RunRecord, read_record, tile_records
from azulejo.study.start import Start
from azulejo.study.targets import Targets


class Planner:
    def __init__(self, config: Config, folder: Path, inventory: Inventory, added_jobs: list[Job]) -> None:
        """`folder` has the Snakefile, and `added_jobs` are those that rules declare for themselves."""
        self.config, self.results = config, Path(config.results)
        manifests, self.earlier = manifests_in(self.results), read_record(self.results)
        # A copy may have been made without its store, or the store deleted to save room.
        for manifest in manifests.values():
            copies = {sha: self.results / name for name, (sha, _) in manifest.files.items()}
            for key, seal in manifest.stored.items():
                with suppress(OSError):
                    Store(self.results).restock(key, seal, copies)
        self.plan = Plan(config, inventory, Path(os.path.relpath(folder)), manifests, self.earlier.pins)
        self.freshness = Freshness(self.results, manifests, inventory, folder)
        self.forecast = Forecast(config, self.freshness)
        self.targets = Targets(self.plan, folder, self.forecast, added_jobs)
        self.freshness.pinned = self.plan.pins.held
        self.record = RunRecord(config.model_dump(mode="json"), tile_records(self.plan.rows), self.plan.pins.versions)
        self.record.accepted_prompts = self.earlier.accepted_prompts
        refuse_foreign_syntax(prompts_in(self.record.config), self.record.accepted_prompts)
        guards.refuse_other_study(self.results, self.earlier, self.record)
        # The jobs that Snakemake has asked about, and the date of each stale one's manifest at that time.
        self.reached: list[Job] = []
        self.stale: dict[Job, int] = {}
        # The downloads that the stale ones need and the cache no longer has, as in a folder that was copied.
        self.lost_downloads: set[Job] = set()
        self.start: Start | None = None

    def reach(self, job: Job) -> None:
        self.reached.append(job)
        if self.freshness.why_stale(job):
            self.stale[job] = self._date_of_manifest(job)
            self.lost_downloads.update(filter(self._has_left_the_cache, job.downloads.values()))

    def save_start(self, run: Path) -> None:
        """Write down what to do before the first job, unless the jobs reached since the last time add nothing."""
        downloads = {fetch.manifest: fetch.plain_settings for fetch in self.lost_downloads}
        if self.start is None or self.start.downloads != downloads:
            self.record.unfinished_since = self.earlier.unfinished_since or now()
            self.record.causes = explanation.causes(self.targets.wanted, self.freshness, self.earlier, self.record)
            outdated = asdict(self._outdated())
            self.start = Start(self.config.results, self.plan.claim, asdict(self.record), outdated, downloads)
            self.start.save(run)

    def explain(self) -> list[str]:
        """Why the reached jobs are stale and what they cost, and what will limit the verdicts."""
        shortage = [self.plan.shortage] if self.plan.shortage and self.plan.aggregate in self.reached else []
        if not self.stale:
            return shortage
        causes = explanation.causes(self.reached, self.freshness, self.earlier, self.record)
        lines = [explanation.why(causes, self.earlier), *explanation.how_much(self.reached, self.forecast)]
        for name in sorted({fetch.settings.repository for fetch in self.lost_downloads}):
            lines.append(f"{name} is looked for in the cache, and downloaded if it is not there.")
        outdated = self._outdated()
        if any(self.freshness.manifests[name].is_summary for name in outdated.manifests):
            lines.append(f"The outdated tables, figures and report move into {self.results / paths.HISTORY}.")
        if left := [name for name in self.targets.earlier_sections if self._is_left_behind(name)]:
            lines.append(f"So do these experiments; to renew them, run: snakemake {' '.join(left)}")
        if outdated.edited:
            lines.append(f"What was edited by hand, such as {outdated.edited[0]}, is kept there under edited/.")
        return lines + self.plan.pins.remarks + shortage

    def job_remarks(self) -> list[str]:
        """What the jobs of a finished run had to say, such as which tiles they could not serve."""
        manifests = manifests_in(self.results)
        found = (manifests[job.manifest].data for job in self.reached if job.manifest in manifests)
        return list(dict.fromkeys(remark for data in found for remark in data.get("remarks", ())))

    def accept_touched(self) -> None:
        """After `--touch`: the stale jobs that Snakemake touched count as current, and the provenance says so."""
        touched = {job for job, date in self.stale.items() if self._date_of_manifest(job) > date}
        in_order = closure(self.stale, self.freshness.jobs_before)
        accepted = [job for job in in_order if job in touched and self.freshness.accept(job)]
        if accepted and (path := self.results / paths.PROVENANCE).exists():
            provenance = read_json(path)
            for job in (job for job in accepted if job.label in provenance["jobs"]):
                provenance["jobs"][job.label]["touched"] = True
            write_json(path, provenance)
            self.freshness.accept(self.targets.provenance)

    def _has_left_the_cache(self, fetch: Job) -> bool:
        if self.freshness.why_stale(fetch):
            return False
        return not all(map(os.path.exists, self.freshness.manifests[fetch.manifest].run["downloaded"]))

    def _is_left_behind(self, experiment: str) -> bool:
        section = self.targets.experiments[experiment][-1]
        return section not in self.reached and bool(self.freshness.why_stale(section))

    def _date_of_manifest(self, job: Job) -> int:
        manifest = self.results / job.manifest
        return manifest.stat().st_mtime_ns if manifest.exists() else 0

    def _outdated(self) -> Outdated:
        freshness, wanted = self.freshness, self.targets.wanted
        movable = [name for name, manifest in freshness.manifests.items() if manifest.when_outdated != "stay"]
        names = list(filter(freshness.is_outdated, movable))
        renewed = [
            name for job in filter(freshness.why_stale, wanted) for name in (job.manifest, *job.outputs, *job.files)
        ]
        changed = [file for name in names for file in freshness.damaged(name) if (self.results / file).exists()]
        # A job that was cut short has put newer results in the place of some that its last manifest lists.
        entries = Store(self.results).entries() if changed else ()
        stored = {sha for _, entry in entries for sha in entry.seal.files.values()}
        edited = [file for file in changed if freshness.inventory.hash(self.results / file) not in stored]
        return Outdated(names, renewed, edited)
