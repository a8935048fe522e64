"""A unit of work, and the key that says whether its result is current."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.weights import WeightsKind
from azulejo.strict import Strict
from azulejo.study.versions import result_version

# Rules that share a step.
_STEPS = {
    "align_reference": "align",
    "align_tiles": "align",
    "tile_measures": "measures",
    "tile_features": "features",
}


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
    rule: str
    name: str
    # All that decides the result, with files named by their content.
    settings: Any = field(default_factory=Strict)
    # The jobs whose results it reads, by role.
    needs: dict[str, list["Job"]] = field(default_factory=dict)
    # The user's files that it reads, by role.
    sources: dict[str, Path | dict[str, Path]] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)
    adapter: Adapter | None = None
    # Within the results: declared outputs that other jobs read, undeclared files that it is known to make, and the
    # start of the names of any others.
    outputs: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    prefixes: tuple[str, ...] = ()
    # Images, tiles or denoising steps: what its runtime grows with.
    load: float = 0
    # The value of its rule's wildcard, where that is not its name.
    wildcard: str = ""
    # Where it takes on several pieces of work, their names.
    parts: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.rule}/{self.name}"

    @property
    def manifest(self) -> str:
        """Its path within the results."""
        return f"jobs/{self.rule}/{self.wildcard or self.name}.json"

    @property
    def step(self) -> str:
        return f"azulejo.steps.{_STEPS.get(self.rule, self.rule)}"

    @property
    def code(self) -> str:
        return result_version(self.step)

    @property
    def upstream(self) -> list["Job"]:
        training = [self.adapter.training] if self.adapter and self.adapter.training else []
        return list(dict.fromkeys([*(job for jobs in self._keyed_needs.values() for job in jobs), *training]))

    @cached_property
    def params(self) -> dict[str, Any]:
        """Its settings as plain data, which Snakemake can compare."""
        return dict(self.settings.model_dump(mode="json"))

    @cached_property
    def key(self) -> str:
        """The adapter counts by its identity among the settings, so that pinning it changes no key."""
        # How a model is downloaded has no bearing on its weights.
        code = "" if self.rule == "fetch" else self.code
        needs = {role: [job.key for job in jobs] for role, jobs in self._keyed_needs.items()}
        return digest.of_data([self.params, code, needs])

    @property
    def _keyed_needs(self) -> dict[str, list["Job"]]:
        return self.needs | {f"model {role}": [model.fetch] for role, model in self.models.items() if model.fetch}


def identities(models: Mapping[str, Model]) -> dict[str, str]:
    return {role: model.identity for role, model in models.items()}


def closure(jobs: Iterable[Job]) -> list[Job]:
    """These jobs and all that they need, each after what it needs."""
    seen: set[Job] = set()

    def visit(job: Job) -> Iterator[Job]:
        if job not in seen:
            seen.add(job)
            for need in job.upstream:
                yield from visit(need)
            yield job

    return [found for job in jobs for found in visit(job)]
