"""Record what made these results."""

from pathlib import Path
from typing import Any

from azulejo.files.atomic import write_json
from azulejo.files.manifest import Manifest, makers_of_files, manifests_in
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.strict import Strict

FORMAT_VERSION = 1
_RECORDED = ("date", "device", "threads", "seconds", "packages")


class Provenance(Strict):
    config: dict[str, Any]
    # The hash of each model on disk, by its place in the config.
    local_models: dict[str, str]


def run(settings: Provenance, work: Workspace, report: Path, provenance: Path) -> Done:
    """`report` is the manifest of the report's job."""
    jobs = _jobs_behind(report.relative_to(work.results).as_posix(), work.results)
    commits = {job.data["repository"]: job.data["commit"] for job in jobs.values() if "commit" in job.data}
    record = {
        "format": FORMAT_VERSION,
        "config": settings.config,
        "code": {label.partition("/")[0]: job.run["code"] for label, job in jobs.items()},
        "models": settings.local_models | commits,
        "photos": jobs["ingest/sheet"].data["photos"],
        "style_space": jobs["style_space/study"].data["space"],
        "jobs": {label: _how_it_was_made(job) for label, job in jobs.items()},
    }
    return Done([write_json(provenance, record)])


STEP = Step("provenance", run, Provenance)


def _jobs_behind(last: str, results: Path) -> dict[str, Manifest]:
    """By label: the job with this manifest, those whose files it read, and so on."""
    manifests = manifests_in(results)
    makers, waiting, found = makers_of_files(manifests), [last], {}
    while waiting:
        manifest = manifests[waiting.pop()]
        if manifest.label not in found:
            found[manifest.label] = manifest
            waiting += [makers[name] for name in manifest.inputs if name in makers]
    return found


def _how_it_was_made(job: Manifest) -> dict[str, Any]:
    """What a job took from the store was made by earlier runs, which `made_by` lists with their files."""
    touched = {"touched": True} if job.run.get("touched") else {}
    files_by_hash: dict[str, list[str]] = {}
    for name, (sha, _) in job.files.items():
        files_by_hash.setdefault(sha, []).append(name)
    runs: dict[str, dict[str, Any]] = {}
    for seal in job.stored.values():
        for maker in seal.made_by:
            same_run = runs.setdefault(f"{maker.get('date')} {maker['device']}", {"seconds": 0, "files": []})
            if maker.get("seconds", 0) >= same_run["seconds"]:
                same_run |= maker
            same_run["files"] += [name for sha in seal.files.values() for name in files_by_hash.get(sha, ())]
    if not runs:
        return {key: job.run[key] for key in _RECORDED if key in job.run} | touched
    made_by: list[dict[str, Any]] = [runs[name] | {"files": sorted(set(runs[name]["files"]))} for name in sorted(runs)]
    # A job may also show what another rule made, as validation shows the checkpoints.
    rule = job.label.partition("/")[0]
    makers = [maker for maker in made_by if maker.get("rule", rule) == rule] or made_by
    versions = [maker.get("packages", {}) for maker in makers]
    return touched | {
        "device": ", ".join(sorted({maker["device"] for maker in makers})),
        "threads": max(maker.get("threads", 0) for maker in makers),
        "seconds": round(sum(maker["seconds"] for maker in makers), 1),
        "packages": {
            package: ", ".join(sorted({known[package] for known in versions if package in known}))
            for package in set().union(*versions)
        },
        "made_by": made_by,
    }
