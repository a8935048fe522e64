"""Download a model, and record its commit so that this results folder keeps to it."""

from pathlib import Path
from typing import Any

from azulejo.files.atomic import write_text
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.strict import Strict


class Download(Strict):
    repository: str
    revision: str | None
    kind: str

    def commit_in(self, results: Path) -> str | None:
        """The commit that these results keep to; None before their first download."""
        return self._lock(results).read_text().strip() if self._lock(results).exists() else None

    def fetch(self, results: Path) -> dict[str, Any]:
        """Returns where it lies on this machine."""
        from azulejo.files.hub import download

        folder = download(self.repository, self.commit_in(results) or self.revision, self.kind)
        write_text(self._lock(results), folder.name + "\n")
        return {"folder": str(folder), "downloaded": [str(path) for path in folder.rglob("*") if path.is_file()]}

    def _lock(self, results: Path) -> Path:
        return results / "models" / f"{self.repository}@{self.revision or 'main'}".replace("/", "--")


def run(settings: Download, work: Workspace) -> Done:
    place = settings.fetch(work.results)
    return Done([], {"repository": settings.repository, "commit": settings.commit_in(work.results)}, notes=place)


STEP = Step("fetch", run, Download, when_outdated="stay")
