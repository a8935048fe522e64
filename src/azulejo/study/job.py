"""A unit of work, and the key that says whether its result is current."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from azulejo.files import digest, paths
from azulejo.study.code import PACKAGE
from azulejo.study.versions import result_version


@dataclass(eq=False)
class Job:
    rule: str
    name: str
    # All that decides the result, with files by their content. Plain JSON.
    settings: dict[str, Any]
    needs: dict[str, list["Job"]] = field(default_factory=dict)
    # What does not, such as where those files are.
    context: dict[str, Any] = field(default_factory=dict)
    # Images, tiles or denoising steps: what its runtime grows with.
    load: float = 0
    # Also read, but with no say in the key: pinning a finished adapter must change no image's key,
    # and the report's sections are known only once the targets are.
    unkeyed: dict[str, list["Job"]] = field(default_factory=dict)

    @property
    def step(self) -> str:
        return f"azulejo.steps.{'align' if self.rule.startswith('align_') else self.rule}"

    @property
    def code(self) -> str:
        return result_version(self.step)

    @property
    def label(self) -> str:
        return f"{self.rule}/{self.name}"

    @property
    def upstream(self) -> list["Job"]:
        return list(dict.fromkeys(job for jobs in self.reads.values() for job in jobs))

    @property
    def reads(self) -> dict[str, list["Job"]]:
        return self.needs | self.unkeyed

    @cached_property
    def key(self) -> str:
        # How a model is downloaded has no bearing on its weights.
        code = "" if self.rule == "fetch" else self.code
        return digest.of_data(
            [self.settings, code, {role: [job.key for job in jobs] for role, jobs in self.needs.items()}]
        )

    @property
    def manifest(self) -> str:
        """Its path within the results. The key is in the name, so a stale result is a missing file."""
        return f"{paths.manifest_folder(self.rule)}/{self.name}.{self.key}.json"

    def describe(self, results: Path, compute: dict[str, Any]) -> dict[str, Any]:
        """All that `azulejo.study.runner` needs to do the job, as plain data."""
        return {
            "step": self.step,
            "code": self.code,
            "package": str(PACKAGE.parent),
            "results": str(results),
            "manifest": self.manifest,
            "settings": self.settings,
            "context": self.context | {"compute": compute},
            "needs": {role: {need.label: need.manifest for need in needs} for role, needs in self.reads.items()},
        }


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
