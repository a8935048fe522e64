"""A unit of work, and the key that says whether its result is current."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from azulejo.files import digest, manifest
from azulejo.files.weights import WeightsKind
from azulejo.steps.contract import Step
from azulejo.strict import Strict
from azulejo.versions import result_version


@dataclass(frozen=True)
class Model:
    """Local weights and their hash, or a hub id and the job that downloads it."""

    identity: str
    path: Path | None = None
    fetch: "Job | None" = None


@dataclass(frozen=True)
class Adapter:
    """Weights that a method draws with: a LoRA, or a fine-tuned symmetric UNet."""

    kind: WeightsKind
    name: str
    run: int
    # The key of its training, or the hash of its file.
    identity: str
    trigger: str
    file: Path
    # None for a pinned one.
    training: "Job | None" = None
    # What it was trained on: unknown for a file from elsewhere.
    tile_ids: list[str] | None = field(default=None, compare=False)
    # What decides how a file from elsewhere acts, besides its matrices.
    reading: dict[str, Any] = field(default_factory=dict, compare=False)

    def in_use(self) -> dict[str, Any]:
        """What a job that draws with it must have among its settings."""
        return {"identity": self.identity, "trigger": self.trigger, **self.reading}


@dataclass(eq=False)
class Job:
    step: Step
    name: str = "study"
    settings: Any = field(default_factory=Strict)
    # By role, the jobs that its rule cannot name, as they depend on the sheet and the config.
    needs: dict[str, list["Job"]] = field(default_factory=dict)
    # By role, the user's files that it reads.
    sources: Mapping[str, Path | dict[str, Path]] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)
    adapter: Adapter | None = None
    # Within the results: its outputs that such a need stands for, the files that it makes and its rule does not
    # declare, and the start of the names of those that are not known beforehand.
    outputs: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    prefixes: tuple[str, ...] = ()
    # Images, tiles or denoising steps: what its runtime grows with.
    load: float = 1
    # The value of its rule's wildcard, where that is not its name.
    wildcard: str = ""
    # Where it takes on several pieces of work, their names.
    parts: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.step.name}/{self.name}"

    @property
    def manifest(self) -> str:
        """Its path within the results."""
        return f"{manifest.FOLDER}/{self.step.name}/{self.wildcard or self.name}.json"

    @property
    def code(self) -> str:
        return str(result_version(self.step.module))

    @property
    def downloads(self) -> dict[str, "Job"]:
        """By role, the jobs that fetch those of its models that come from the hub."""
        return {role: model.fetch for role, model in self.models.items() if model.fetch}

    @property
    def upstream(self) -> list["Job"]:
        """Its needs, its downloads and the training of its adapter."""
        training = [self.adapter.training] if self.adapter and self.adapter.training else []
        return list(dict.fromkeys([*(job for jobs in self._keyed_needs.values() for job in jobs), *training]))

    @cached_property
    def plain_settings(self) -> dict[str, Any]:
        return dict(self.settings.model_dump(mode="json"))

    @cached_property
    def key(self) -> str:
        """The adapter counts by its identity among the settings, so that pinning it changes no key."""
        needs = {role: [job.key for job in jobs] for role, jobs in self._keyed_needs.items()}
        settings = {name: value for name, value in self.plain_settings.items() if name not in self.step.unkeyed}
        return digest.of_data([settings, self.code, needs])

    @property
    def _keyed_needs(self) -> dict[str, list["Job"]]:
        return self.needs | {f"model {role}": [fetch] for role, fetch in self.downloads.items()}


def identities(models: Mapping[str, Model]) -> dict[str, str]:
    return {role: model.identity for role, model in models.items()}


def closure(jobs: Iterable[Job], before: Callable[[Job], list[Job]] = lambda job: job.upstream) -> list[Job]:
    """These jobs and all that come before them, each after those that come before it."""
    seen: set[Job] = set()

    def visit(job: Job) -> Iterator[Job]:
        if job not in seen:
            seen.add(job)
            for need in before(job):
                yield from visit(need)
            yield job

    return [found for job in jobs for found in visit(job)]
