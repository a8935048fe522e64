"""Which jobs have to run, judged from keys and contents in the results folder, and never from timestamps."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from azulejo.collection.inventory import Inventory
from azulejo.files.manifest import Manifest, input_digest, listing, makers_of_files
from azulejo.study.job import Job, closure
from azulejo.versions.code import file_digest


class Freshness:
    """A rule names its own inputs, and the manifest of its last run says which those were."""

    def __init__(self, results: Path, manifests: dict[str, Manifest], inventory: Inventory, folder: Path) -> None:
        self.results, self.manifests, self.inventory, self.workflow_folder = results, manifests, inventory, folder
        self.makers = makers_of_files(manifests)
        # By manifest: the planned jobs, and the trainings that stay with no job because their weights are pinned.
        self.planned: dict[str, Job] = {}
        self.pinned: set[str] = set()
        self.damaged, self.why_stale = cache(self._damaged), cache(self._why_stale)

    def add(self, jobs: Iterable[Job]) -> None:
        self.planned |= {job.manifest: job for job in closure(jobs)}

    def last_run(self, job: Job) -> Manifest | None:
        return self.manifests.get(job.manifest)

    def script_of(self, job: Job) -> Path:
        return self.workflow_folder / job.step.script

    def jobs_before(self, job: Job) -> list[Job]:
        """Those that it needs, and those whose files it read when it last ran."""
        manifest = self.last_run(job)
        read = (self.planned.get(self.makers.get(name, "")) for name in (manifest.inputs if manifest else ()))
        return list(dict.fromkeys([*job.upstream, *filter(None, read)]))

    def is_outdated(self, manifest: str) -> bool:
        job = self.planned.get(manifest)
        return bool(self.why_stale(job)) if job else manifest not in self.pinned

    def accept(self, job: Job) -> bool:
        """Take a stale job's files for current, as they are, if that can be. Accept the jobs before it first."""
        manifest = self.last_run(job)
        if manifest is None or manifest.parts != job.parts or any(map(self._why_stale, self.jobs_before(job))):
            return False
        if not all((self.results / name).is_file() for name in manifest.files):
            return False
        inputs = [name for name in manifest.inputs if self.makers.get(name) in (*self.planned, *self.pinned)]
        manifest.key, manifest.inputs = job.key, {name: input_digest(self.results, name) for name in inputs}
        manifest.files = listing((self.results / name for name in manifest.files), self.results)
        manifest.run |= {"touched": True, "script": file_digest(self.script_of(job))}
        manifest.save(self.results / job.manifest)
        self.inventory.checked.clear()
        self.damaged.cache_clear()
        self.why_stale.cache_clear()
        return True

    def _damaged(self, manifest: str) -> list[str]:
        """Its files that are gone, or are no longer what its job wrote."""
        return [name for name, (sha, _) in self.manifests[manifest].files.items() if self._digest(name) != sha]

    def _digest(self, name: str) -> str:
        """Of a manifest or any other file within the results; empty if it is gone."""
        if name in self.manifests:
            return self.manifests[name].digest
        return self.inventory.hash(self.results / name) if (self.results / name).is_file() else ""

    def _why_stale(self, job: Job) -> str:
        """`new`, `changed`, `upstream` or `damaged`; empty if it is current.

        An edited script reruns its jobs, but is no part of their keys, so they still find what the store has.
        """
        if (manifest := self.last_run(job)) is None:
            return "new"
        if manifest.key != job.key or manifest.run["script"] != file_digest(self.script_of(job)):
            return "changed"
        read = [self.makers[name] for name in manifest.inputs if name in self.makers]
        if any(map(self.why_stale, job.upstream)) or any(map(self.is_outdated, read)):
            return "upstream"
        if any(self._digest(name) != then for name, then in manifest.inputs.items()):
            return "upstream"
        return "damaged" if self.damaged(job.manifest) else ""
