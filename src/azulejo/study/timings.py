"""How long jobs take: by this folder's own runs where it has any, and else by rough figures."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import mean

from azulejo.files import digest, store
from azulejo.files.atomic import read_json, write_json

DENOISING = ("train_lora", "train_network", "validate_lora", "generate", "restore", "try_models")
EMBEDDING = ("features", "tile_features", "ratings")
# Seconds for a unit of load, on one slow core.
_RATES = {"align_tiles": 1.5, "align_reference": 5, "import_images": 0.3, "pretrain": 1, "measures": 0.3}
_RATES |= {"tile_measures": 0.3, "controls": 0.3, "train_network": 0.03, **dict.fromkeys(EMBEDDING, 0.5)}
# To import torch and load a model, and to start any other job.
_MODEL_START, _PLAIN_START = 10.0, 1.5


@dataclass(frozen=True)
class Timing:
    # Seconds that do not grow with the work, and seconds for each unit of it.
    start: float
    rate: float


def rough_rate(rule: str, seconds_per_step: float) -> float:
    """Seconds for a unit of a job's load."""
    return _RATES.get(rule, seconds_per_step if rule in DENOISING else 0.02)


def save_timing(folder: Path, label: str, timing: Timing) -> None:
    rule, _, name = label.partition("/")
    write_json(folder / rule / f"{digest.of_data(name)}.json", asdict(timing))


class Timings:
    def __init__(self, results: Path, conditions: object, seconds_per_step: float) -> None:
        """Timings count only under the same `conditions`, such as the device and the size of the images."""
        self.folder = results / store.FOLDER / "timings" / digest.of_data(conditions)
        self.seconds_per_step = seconds_per_step
        self.of_rule = cache(self._of_rule)

    def seconds(self, label: str, units: float) -> float:
        """By the same job's last run, or else by the other jobs of its rule."""
        rule, _, name = label.partition("/")
        if not (known := self.of_rule(rule)):
            return self.rough_seconds(rule, units)
        if not units:
            return _PLAIN_START
        alike = [own] if (own := known.get(digest.of_data(name))) else known.values()
        return mean(timing.start + timing.rate * units for timing in alike)

    def rough_seconds(self, rule: str, units: float) -> float:
        rate = rough_rate(rule, self.seconds_per_step)
        return (_MODEL_START if units and rule in DENOISING + EMBEDDING else _PLAIN_START) + rate * units

    def _of_rule(self, rule: str) -> dict[str, Timing]:
        return {path.stem: Timing(**read_json(path)) for path in (self.folder / rule).glob("[!.]*.json")}
