"""What every step is: the record that describes it, what its function is given, and what that gives back."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from azulejo.files.manifest import WhenOutdated
from azulejo.files.store import Store
from azulejo.strict import Strict


class Machine(Strict):
    """How a step may work. Only `half_precision` bears on a result, and the settings that it bears on repeat it."""

    device: Literal["auto", "cpu", "gpu"] = "auto"
    # 0 leaves the number to torch.
    threads: int = 0
    batch_size: int | None = Field(default=None, ge=1)
    half_precision: bool = True
    checkpoint_seconds: float = Field(default=60, ge=0)


@dataclass
class Effort:
    """The part of a job's work that the store did not have. It feeds the estimates of later runs."""

    units: float = 0
    seconds: float = 0
    device: str = "cpu"

    @contextmanager
    def timing(self, units: float) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.units, self.seconds = self.units + units, self.seconds + time.monotonic() - started


@dataclass
class Workspace:
    """What a job is given besides its settings and its rule's files."""

    results: Path
    store: Store
    # The job's key, and the result version of its step.
    key: str = ""
    code: str = ""
    machine: Machine = field(default_factory=Machine)
    # By role: each model's file or folder, and its hash or `repository@commit`.
    model_paths: Mapping[str, Path] = field(default_factory=dict)
    model_identities: Mapping[str, str] = field(default_factory=dict)
    # The LoRA or the fine-tuned network that it draws with.
    weights: Path | None = None
    effort: Effort = field(default_factory=Effort)


@dataclass
class Done:
    """What a step's function returns."""

    # Every file that it made, within the results.
    files: list[Path]
    # Plain JSON, for the steps that follow. Sentences under `remarks` are printed when the run ends.
    data: dict[str, Any] = field(default_factory=dict)
    # For the record of the run only.
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass
class Workload:
    """What a job has left to do, as far as a dry run can tell."""

    # In the units of the job's load.
    units: float = 0
    # The noun for the weights that it trains, if it does.
    trains: str = ""
    images_to_draw: int = 0
    # Pictures that later jobs must measure.
    new_pictures: float = 0
    # As much of its `Done.data` as is known already.
    data: dict[str, Any] = field(default_factory=dict)


@dataclass
class Outlook:
    """What a dry run knows of a stale job. Whatever rests on something unknown counts as new."""

    store: Store
    code: str
    load: float
    # Whether it has run before, with the same code.
    has_run: bool
    # Of the jobs that it needs, by role.
    needs: dict[str, list[Workload]]
    # As in its `Workspace`; None if a model is yet to be downloaded.
    model_identities: dict[str, str] | None
    # The hash of the weights that it draws with; None if it has none, or they are yet to be trained.
    weights_hash: str | None


def all_of_it(_: Any, outlook: Outlook) -> Workload:
    return Workload(outlook.load, new_pictures=outlook.load)


def new_pictures_only(_: Any, outlook: Outlook) -> Workload:
    """For a step that keeps a result for each picture in the store."""
    new = sum(need.new_pictures for needs in outlook.needs.values() for need in needs)
    count = min(outlook.load, new) if outlook.has_run else outlook.load
    return Workload(count, new_pictures=count)


@dataclass(frozen=True)
class Step:
    """All that planning knows of one rule. Planning imports the step's module, so slow imports go inside `run`."""

    # The name of its rule.
    name: str
    # Called as `run(settings, work, **paths)`. Its module's code decides the step's result version.
    run: Callable[..., Done]
    # All that decides a job's result, with users' files named by their hash.
    settings: type[Strict] = Strict
    # Those of the settings that only repeat what others say, and are left out of a job's key.
    unkeyed: tuple[str, ...] = ()
    takes_gpu: bool = False
    # A job asks for 1 GB or, with a model, for the config's figure under this key of `compute`; and for these MB more.
    memory_mb: int = 0
    model_memory: Literal["", "model_memory_mb", "encoder_memory_mb"] = ""
    # A first guess for each unit of a job's load. None is `compute.seconds_per_step`.
    seconds_per_unit: float | None = 0.005
    when_outdated: WhenOutdated = "move to history"
    # From a stale job's settings, how much of its work is left.
    foresee: Callable[[Any, Outlook], Workload] = all_of_it
    # From a job's settings, each text that goes to the backbone's text encoder, with what to call it.
    prompts: Callable[[Any], dict[str, str]] = lambda _: {}

    @property
    def module(self) -> str:
        return self.run.__module__

    @property
    def script(self) -> str:
        """Its path from the folder that has the Snakefile."""
        return f"workflow/scripts/{self.module.rpartition('.')[2]}.py"
