"""Sharing work out among few jobs, as each pays for a place in the queue, its imports and its models."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

from azulejo.files.manifest import Manifest
from azulejo.steps.contract import Step
from azulejo.study.config import Config
from azulejo.study.job import Job

T = TypeVar("T")
# Estimated seconds of work that are worth a job's start, which takes about seven.
_SHORTEST = 20


@dataclass(frozen=True)
class Part(Generic[T]):
    """A piece of work that stays in one job."""

    name: str
    work: T
    load: float
    # Only parts of one kind share a job.
    kind: Hashable = None


class Packer:
    def __init__(self, config: Config, manifests: dict[str, Manifest]) -> None:
        self.compute, self.manifests = config.compute, manifests
        self.longest = 60 * min(config.compute.job_minutes, (config.cluster.max_minutes or math.inf) / 2)
        self.cores = 1 if config.compute.device == "gpu" else os.cpu_count() or 1

    def pack(
        self, step: Step, folder: str, parts: Sequence[Part[T]], build: Callable[[str, list[T]], Job]
    ) -> list[tuple[Job, list[T]]]:
        """The jobs `folder/part-N`, each with its work. A finished job whose key still holds keeps its parts."""
        left, packed = {part.name: part for part in sorted(parts, key=lambda part: part.name)}, {}

        def job_of(name: str, share: list[Part[T]]) -> tuple[Job, list[T]]:
            job = build(name, work := [part.work for part in share])
            job.parts = [part.name for part in share]
            return job, work

        for manifest in self.manifests.values():
            if manifest.label.startswith(f"{step.name}/{folder}/part-") and left.keys() >= set(manifest.parts):
                name, share = manifest.label.partition("/")[2], [left[part] for part in manifest.parts]
                if len({part.kind for part in share}) == 1 and (same := job_of(name, share))[0].key == manifest.key:
                    packed[name] = same
                    for part in share:
                        del left[part.name]
        unused = (name for number in count() if (name := f"{folder}/part-{number}") not in packed)
        for share, name in zip(self._shares(list(left.values()), self.compute.pace(step)), unused, strict=False):
            packed[name] = job_of(name, share)
        return [packed[name] for name in sorted(packed)]

    def _shares(self, parts: list[Part[T]], pace: float) -> Iterator[list[Part[T]]]:
        """Of about equal time: enough of them to keep jobs short and, with no GPU, to fill the cores."""
        by_kind = defaultdict(list)
        for part in parts:
            by_kind[part.kind].append(part)
        for alike in by_kind.values():
            seconds = pace * sum(part.load for part in alike)
            jobs = max(1, round(seconds / self.longest), min(self.cores, round(seconds / _SHORTEST)))
            shares: list[list[Part[T]]] = [[] for _ in range(min(jobs, len(alike)))]
            loads = [0.0] * len(shares)
            for part in sorted(alike, key=lambda part: -part.load):
                lightest = loads.index(min(loads))
                shares[lightest].append(part)
                loads[lightest] += part.load
            yield from (sorted(share, key=lambda part: part.name) for share in shares)
