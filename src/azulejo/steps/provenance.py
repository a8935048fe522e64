"""Record what made these results."""

from pathlib import Path

from azulejo.files.atomic import write_json
from azulejo.files.manifest import read_manifest
from azulejo.steps.contract import Done
from azulejo.steps.settings.scoring import Provenance

FORMAT_VERSION = 1
_RECORDED = ("device", "threads", "seconds", "packages", "touched")


def run(settings: Provenance, manifests: dict[str, Path], provenance: Path) -> Done:
    """`manifests` are those of every job behind the report, by label."""
    jobs = {label: read_manifest(path) for label, path in manifests.items()}
    record = {
        "format": FORMAT_VERSION,
        "config": settings.config,
        "code": {label.partition("/")[0]: job.run["code"] for label, job in jobs.items()},
        "models": settings.local_models
        | {job.data["repository"]: job.data["commit"] for label, job in jobs.items() if label.startswith("fetch/")},
        "photos": jobs["ingest/sheet"].data["photos"],
        "style_space": jobs["style_space/study"].data["space"],
        "jobs": {
            label: {"device": "cpu"} | {key: job.run[key] for key in _RECORDED if key in job.run}
            for label, job in jobs.items()
        },
    }
    return Done([write_json(provenance, record)])
