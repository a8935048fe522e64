"""Download a model, and record its commit so that this results folder keeps to it."""

from azulejo.files.atomic import write_text
from azulejo.files.hub import download
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    repository, revision, kind = (work.settings[key] for key in ("repository", "revision", "kind"))
    lock = work.results / "models" / f"{repository}@{revision or 'main'}".replace("/", "--")
    folder = download(repository, lock.read_text().strip() if lock.exists() else revision, kind)
    write_text(lock, folder.name + "\n")
    work.notes |= {"folder": str(folder), "downloaded": [str(path) for path in folder.rglob("*") if path.is_file()]}
    return [], {"repository": repository, "commit": folder.name}
