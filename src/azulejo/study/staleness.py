"""Which jobs have to run, judged from the results folder alone and never from timestamps."""

from pathlib import Path

from azulejo.files.manifest import Manifest, read_manifest
from azulejo.study.job import Job, closure


def pending(targets: list[Job], results: Path) -> set[Job]:
    """Jobs with no manifest under their key, with files gone, or built on something that has changed."""
    current: dict[Job, Manifest] = {}
    jobs = closure(targets)
    for job in jobs:
        if all(need in current for need in job.upstream) and (manifest := _stored(results / job.manifest)):
            read = {need.label: current[need].digest for need in job.upstream}
            # An adapter that is now pinned was read all the same.
            before = {
                label: digest
                for label, digest in manifest.needs.items()
                if label in read or not label.startswith("train_lora/")
            }
            if read == before and manifest.intact(results):
                current[job] = manifest
    waiting = set(jobs) - current.keys()
    # A folder copied to another machine leaves its downloads behind. Only new work needs them.
    downloads = {need for job in waiting for need in job.upstream if need.rule == "fetch" and need in current}
    return waiting | {job for job in downloads if not _downloaded(job, current[job])}


def _downloaded(job: Job, manifest: Manifest) -> bool:
    """Other code may have chosen other files of the repository."""
    return manifest.run["code"] == job.code and all(Path(file).exists() for file in manifest.run["downloaded"])


def _stored(path: Path) -> Manifest | None:
    try:
        return read_manifest(path)
    except (OSError, ValueError):
        return None
