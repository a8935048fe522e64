"""Why a run has work to do and how much, in a few plain lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from azulejo.files.weights import LORA, NETWORK
from azulejo.study.forecast import Forecast
from azulejo.study.freshness import Freshness
from azulejo.study.job import Job
from azulejo.study.record import RunRecord

_SHOWN_CAUSES = 6
_KINDS = {"train": "training", "test": "held-out", "review": "set-aside"}
_EDITS = {
    "photo": "with another photo",
    "corners": "re-cornered",
    "caption": "with another caption",
    "role": "that had another role",
    "other": "with other labels or notes",
}


def causes(jobs: Sequence[Job], freshness: Freshness, earlier: RunRecord, now: RunRecord) -> list[str]:
    """Those that an unfinished run left, and what has changed since that run or the last one started."""
    found = list(earlier.causes)
    if earlier.config:
        found += [*_sheet_changes(earlier, now), *config_changes(earlier.config, now.config)]
    last_runs = {job: last for job in jobs if (last := freshness.last_run(job))}
    if edited := sorted({job.step.name for job, last in last_runs.items() if last.run["code"] not in (job.code, "")}):
        found.append(f"the code of {', '.join(edited)} changed")
    if damaged := [
        name for job in jobs if freshness.why_stale(job) == "damaged" for name in freshness.damaged(job.manifest)
    ]:
        found.append(f"{counted(len(damaged), 'result is', 'results are')} missing or edited, such as {damaged[0]}")
    changed = sorted({job.step.name for job in last_runs if freshness.why_stale(job) == "changed"})
    if changed and not found:
        found.append(f"the settings or the script of {', '.join(changed)} changed, or a file that the config names")
    return list(dict.fromkeys(found))


def why(found: list[str], earlier: RunRecord) -> str:
    if not (found or earlier.config):
        return "Why: nothing has run here yet."
    shown = found[:_SHOWN_CAUSES]
    if len(found) > _SHOWN_CAUSES:
        shown.append(f"{len(found) - _SHOWN_CAUSES} more changes")
    if earlier.unfinished_since and len(found) == len(earlier.causes):
        shown.append("the last run did not get to the report")
    return f"Why: {'; '.join(shown) or 'it has not been made yet'}."


def how_much(jobs: Sequence[Job], forecast: Forecast) -> Iterator[str]:
    work = {job: forecast.workload(job) for job in jobs}
    trained, drawn = Counter(left.trains for left in work.values()), sum(left.images_to_draw for left in work.values())
    kept = sum(left.data.get("samples", 0) for left in work.values()) - drawn
    words = (
        f"{counted(trained[LORA.noun], 'LoRA trains', 'LoRAs train')} and {counted(drawn, 'image is', 'images are')}"
    )
    if trained[NETWORK.noun]:
        words = f"{counted(trained[NETWORK.noun], 'network trains', 'networks train')}, {words}"
    yield f"So: {words} drawn; {counted(kept, 'is', 'are')} kept."
    stale = list(filter(forecast.freshness.why_stale, jobs))
    seconds: dict[str, float] = defaultdict(float)
    for job in stale:
        on_gpu = job.step.takes_gpu and forecast.compute.device == "gpu"
        seconds["GPU" if on_gpu else "CPU"] += forecast.seconds(job, work[job].units)
    costs = " and ".join(_duration(seconds[kind], kind) for kind in ("GPU", "CPU") if kind in seconds)
    timed = all(forecast.timings_of(job.step) for job in stale if work[job].units)
    basis = "by this folder's own timings" if timed else "a rough guess until such jobs have run here"
    yield f"Cost: about {costs} in {counted(len(stale), 'job', 'jobs')}, {basis}."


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


def counted(number: int, singular: str, plural: str) -> str:
    return f"{number:,} {singular if number == 1 else plural}"


def _sheet_changes(earlier: RunRecord, now: RunRecord) -> Iterator[str]:
    changes: Counter[tuple[str, str]] = Counter()
    for name, tile in (earlier.tiles | now.tiles).items():
        kind = _KINDS.get(tile["role"], tile["role"])
        if name not in earlier.tiles or name not in now.tiles:
            changes[kind, "added" if name in now.tiles else "removed"] += 1
        elif edits := [words for cell, words in _EDITS.items() if tile[cell] != earlier.tiles[name][cell]]:
            changes[kind, edits[0]] += 1
    for (kind, words), count in changes.items():
        yield f"{counted(count, f'{kind} tile', f'{kind} tiles')} {words}"


def _duration(seconds: float, kind: str) -> str:
    amount, unit = (seconds, "seconds") if seconds < 120 else (seconds / 60, "minutes")
    amount, unit = (amount, unit) if seconds < 3 * 3600 else (seconds / 3600, "hours")
    return f"{round(float(f'{amount:.2g}'))} {kind} {unit}"
