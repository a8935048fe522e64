"""Sharing work out among few jobs, as each pays for a place in the queue, its imports and its models."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heapreplace
from itertools import count
from pathlib import Path
from typing import Generic, TypeVar

from azulejo.files.manifest import find_manifest
from azulejo.study.config import Compute
from azulejo.study.job import Job

T = TypeVar("T")
# Estimated seconds of work that are worth a job's start.
_SHORTEST = 90


@dataclass(frozen=True)
class Part(Generic[T]):
    """A piece of work that stays in one job."""

    name: str
    work: T
    seconds: float
    # Only parts of one kind share a job.
    kind: Hashable = None


class Packer:
    def __init__(self, results: Path, compute: Compute) -> None:
        self.results, self.longest = results, 60 * compute.job_minutes
        self.cores = 1 if compute.device == "gpu" else os.cpu_count() or 1

    def pack(
        self, rule: str, folder: str, parts: Sequence[Part[T]], build: Callable[[str, list[T]], Job]
    ) -> list[tuple[Job, list[T]]]:
        """The jobs `folder/part-N`, each with its work. A finished job whose key still holds keeps its parts."""
        left, packed = {part.name: part for part in sorted(parts, key=lambda part: part.name)}, {}

        def job_of(name: str, own: list[Part[T]]) -> tuple[Job, list[T]]:
            job = build(name, work := [part.work for part in own])
            job.parts = [part.name for part in own]
            return job, work

        for path in sorted((self.results / "jobs" / rule / folder).glob("part-*.json")):
            manifest, name = find_manifest(path), f"{folder}/{path.stem}"
            if manifest and manifest.parts and left.keys() >= set(manifest.parts):
                own = [left[part] for part in manifest.parts]
                if len({part.kind for part in own}) == 1 and (same := job_of(name, own))[0].key == manifest.key:
                    packed[name] = same
                    for part in own:
                        del left[part.name]
        unused = (name for number in count() if (name := f"{folder}/part-{number}") not in packed)
        for own, name in zip(self._shares(list(left.values())), unused, strict=False):
            packed[name] = job_of(name, own)
        return [packed[name] for name in sorted(packed)]

    def _shares(self, parts: list[Part[T]]) -> Iterator[list[Part[T]]]:
        """Of about equal time: enough of them to keep jobs short and, with no GPU, to fill the cores."""
        by_kind = defaultdict(list)
        for part in parts:
            by_kind[part.kind].append(part)
        for own in by_kind.values():
            total = sum(part.seconds for part in own)
            jobs = max(1, round(total / self.longest), min(self.cores, round(total / _SHORTEST)))
            shares: list[list[Part[T]]] = [[] for _ in range(min(jobs, len(own)))]
            lightest_first = [(0.0, at) for at in range(len(shares))]
            for part in sorted(own, key=lambda part: -part.seconds):
                seconds, at = lightest_first[0]
                shares[at].append(part)
                heapreplace(lightest_first, (seconds + part.seconds, at))
            yield from (sorted(share, key=lambda part: part.name) for share in shares)
