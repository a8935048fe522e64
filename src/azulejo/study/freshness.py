"""Which jobs have to run, judged from contents and keys in the results folder, and never from timestamps."""

import contextlib
import glob
from dataclasses import replace
from functools import cache
from pathlib import Path

from azulejo.collection.inventory import Inventory
from azulejo.files.manifest import Manifest, find_manifest, listing
from azulejo.study.code import own_digest
from azulejo.study.job import Job

# The rules whose results of format 1 are taken over. The others are cheap, or find their images by stamp.
_ADOPTED = ("fetch", "align_reference", "align_tiles", "train_lora", "restore", "pretrain")


class Freshness:
    def __init__(self, results: Path, inventory: Inventory, scripts: Path) -> None:
        self.results, self.inventory, self.scripts = results, inventory, scripts
        self.stored, self.damaged, self.fault = cache(self._stored), cache(self._damaged), cache(self._fault)

    def script_digest(self, job: Job) -> str:
        """An edited script reruns its jobs, but is no part of their keys, so they still find what the store has."""
        return own_digest(self.scripts / f"{job.step.rpartition('.')[2]}.py")

    def accept(self, job: Job) -> None:
        """Take a stale job's files for current, as they are. What it needs must have been accepted first."""
        manifest, needs = find_manifest(self.results / job.manifest), self._on_disk(job.upstream)
        if not manifest or needs is None or manifest.parts != job.parts:
            return
        if all((self.results / name).is_file() for name in manifest.files):
            files = listing((self.results / name for name in manifest.files), self.results)
            run = manifest.run | {"touched": True, "script": self.script_digest(job)}
            accepted = replace(manifest, key=job.key, files=files, needs=needs, run=run)
            accepted.save(self.results / job.manifest)

    def _on_disk(self, jobs: list[Job]) -> dict[str, str] | None:
        """The digests of these jobs' manifests by label, if all have their job's key."""
        manifests = [find_manifest(self.results / job.manifest) for job in jobs]
        digests = {
            job.label: own.digest for job, own in zip(jobs, manifests, strict=True) if own and own.key == job.key
        }
        return digests if len(digests) == len(jobs) else None

    def _stored(self, job: Job) -> Manifest | None:
        """The manifest of the job's last run, whatever its key."""
        if (manifest := find_manifest(self.results / job.manifest)) or job.rule not in _ADOPTED:
            return manifest
        folder = self.results / "jobs" / job.rule
        earlier = next(map(find_manifest, folder.glob(f"{glob.escape(job.name)}.{'?' * 12}.json")), None)
        if earlier and earlier.key == job.key:
            earlier.outputs = job.outputs
            with contextlib.suppress(OSError):
                earlier.save(self.results / job.manifest)
        return earlier

    def _damaged(self, job: Job) -> list[str]:
        """Its files that are gone, or are no longer what it wrote."""
        manifest = self.stored(job)
        return [
            name
            for name, (content, _) in (manifest.files.items() if manifest else ())
            if not (self.results / name).is_file() or self.inventory.hash(self.results / name) != content
        ]

    def _fault(self, job: Job) -> str:
        """Why it has to run: `new`, `changed`, `upstream` or `damaged`. Empty if it is current."""
        if (manifest := self.stored(job)) is None:
            return "new"
        if manifest.key != job.key or manifest.run.get("script") not in (None, self.script_digest(job)):
            return "changed"
        if any(map(self.fault, job.upstream)):
            return "upstream"
        for need in job.upstream:
            # An adapter that was pinned when the job ran is among its settings only.
            if (current := self.stored(need)) and manifest.needs.get(need.label, current.digest) != current.digest:
                return "upstream"
        return "damaged" if self.damaged(job) else ""
