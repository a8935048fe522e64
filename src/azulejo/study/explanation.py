"""Why a run has work to do and how much, in a few plain lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from azulejo.files.weights import LORA, NETWORK
from azulejo.study.forecast import Forecast
from azulejo.study.freshness import Freshness
from azulejo.study.job import Job
from azulejo.study.record import Record
from azulejo.study.timings import DENOISING, EMBEDDING, Timings

_SHOWN_CAUSES = 6
_KINDS = {"train": "training", "test": "held-out", "reference": "reference", "review": "set-aside"}
_KINDS |= {"validation": "validation"}
_EDITS = {
    "photo": "with another photo",
    "corners": "re-cornered",
    "caption": "with another caption",
    "role": "that had another role",
    "other": "with other labels or notes",
}


def why(jobs: Sequence[Job], freshness: Freshness, earlier: Record, now: Record) -> str:
    manifests = list(filter(None, map(freshness.stored, jobs)))
    if not manifests:
        return "Why: nothing has run here yet."
    # Format 1 has no record, and its manifests no peak of memory.
    if not earlier.config and not any("peak_mb" in manifest.run for manifest in manifests):
        return "Why: these results are from an earlier release."
    causes = [*_sheet_changes(earlier, now), *config_changes(earlier.config, now.config)] if earlier.config else []
    causes += _file_changes(jobs, freshness)
    shown = causes[:_SHOWN_CAUSES] + [f"{len(causes) - _SHOWN_CAUSES} more changes"] * (len(causes) > _SHOWN_CAUSES)
    return f"Why: {'; '.join(shown) or 'it has not been made yet, or a file that the config names has changed'}."


def how_much(jobs: Sequence[Job], forecast: Forecast, timings: Timings, on_gpu: bool) -> Iterator[str]:
    stale = [job for job in jobs if forecast.freshness.fault(job)]
    trained = Counter(job.settings.kind for job in stale if forecast.of(job).trains)
    drawn, doubtful = (sum(getattr(forecast.of(job), kind) for job in stale) for kind in ("drawn", "doubtful"))
    kept = sum(forecast.images_of(job) for job in jobs if job.rule == "generate") - drawn - doubtful
    work = f"{_count(trained[LORA], 'LoRA trains', 'LoRAs train')} and {_count(drawn, 'image is', 'images are')} drawn"
    if trained[NETWORK]:
        work = f"{_count(trained[NETWORK], 'network trains', 'networks train')}, {work}"
    yield f"So: {work}; {_count(kept, 'is', 'are')} kept."
    if doubtful:
        yield f"{doubtful} structured images are drawn again only if their VAE needs structure to go through pixels."
    seconds: Counter[str] = Counter()
    for job in stale:
        kind = "GPU" if on_gpu and job.rule in DENOISING + EMBEDDING else "CPU"
        seconds[kind] += round(timings.seconds(job.label, forecast.of(job).units))
    costs = " and ".join(_duration(seconds[kind], kind) for kind in ("GPU", "CPU") if kind in seconds)
    timed = all(timings.of_rule(job.rule) for job in stale if forecast.of(job).units and job.rule != "fetch")
    basis = "by this folder's own timings" if timed else "a rough guess until such jobs have run here"
    yield f"Cost: about {costs} in {_count(len(stale), 'job', 'jobs')}, {basis}."


def _sheet_changes(earlier: Record, now: Record) -> Iterator[str]:
    changes: Counter[tuple[str, str]] = Counter()
    for name, tile in (earlier.tiles | now.tiles).items():
        if name not in earlier.tiles or name not in now.tiles:
            changes[tile["role"], "added" if name in now.tiles else "removed"] += 1
        elif edits := [words for cell, words in _EDITS.items() if tile[cell] != earlier.tiles[name][cell]]:
            changes[tile["role"], edits[0]] += 1
    for (role, words), count in changes.items():
        yield f"{_count(count, f'{_KINDS[role]} tile', f'{_KINDS[role]} tiles')} {words}"


def config_changes(before: Any, after: Any, key: str = "") -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in dict.fromkeys([*after, *before]):
            inner = f"{key}.{name}".lstrip(".")
            if name in before and name in after:
                yield from config_changes(before[name], after[name], inner)
            else:
                yield f"{inner} {'added' if name in after else 'removed'}"
    elif before != after:
        both = f"{key} changed from {before} to {after}"
        yield both if len(both) < 100 else f"{key} changed"


def _file_changes(jobs: Sequence[Job], freshness: Freshness) -> Iterator[str]:
    changed = [
        (job, earlier) for job in jobs if freshness.fault(job) == "changed" and (earlier := freshness.stored(job))
    ]
    if edited := sorted({job.rule for job, earlier in changed if earlier.run["code"] != job.code}):
        yield f"the code of {', '.join(edited)} changed"
    if damaged := [name for job in jobs if freshness.fault(job) == "damaged" for name in freshness.damaged(job)]:
        yield f"{_count(len(damaged), 'result is', 'results are')} missing or edited, such as {damaged[0]}"


def _count(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


def _duration(seconds: int, kind: str) -> str:
    amount, unit = (seconds, "seconds") if seconds < 120 else (seconds / 60, "minutes")
    amount, unit = (amount, unit) if seconds < 3 * 3600 else (seconds / 3600, "hours")
    return f"{round(float(f'{amount:.2g}'))} {kind} {unit}"
