"""Record what made these results."""

from azulejo.files.atomic import write_json
from azulejo.steps.work import Done, Work

FORMAT_VERSION = 1


def run(work: Work) -> Done:
    jobs = work.needs["jobs"]
    record = {
        "format": FORMAT_VERSION,
        "config": work.settings["config"],
        "code": {label.partition("/")[0]: job.run["code"] for label, job in jobs.items()},
        "models": work.settings["local_models"]
        | {job.data["repository"]: job.data["commit"] for label, job in jobs.items() if label.startswith("fetch/")},
        "photos": jobs["ingest/sheet"].data["photos"],
        "style_space": jobs["style_space/study"].data["space"],
        "jobs": {
            label: {key: job.run.get(key, "cpu") for key in ("device", "threads", "seconds", "packages")}
            for label, job in jobs.items()
        },
    }
    return [write_json(work.results / "provenance.json", record)], {}
