"""A job as its script sees it: the log, the step, and then the manifest."""

import os
import platform
import signal
import subprocess
import sys
import threading
import time
import traceback
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn, TextIO

from pydantic import ConfigDict, validate_call

from azulejo.cluster.watching import is_job_of_its_own
from azulejo.errors import InputError
from azulejo.files.atomic import write_json
from azulejo.files.manifest import Manifest, input_digest, listing, read_manifest
from azulejo.files.store import Store
from azulejo.files.usage import now, peak_mb
from azulejo.process import tune_for_torch
from azulejo.steps.contract import Done, Effort, Machine, Step, Workspace
from azulejo.steps.job_file import JobFile
from azulejo.versions.code import code_digest

# The packages whose versions are recorded, by the name of their module.
_PACKAGES = {name: name for name in "azulejo numpy pandas scipy torch diffusers transformers peft accelerate".split()}
_PACKAGES |= {"PIL": "pillow", "cv2": "opencv-python-headless", "open_clip": "open_clip_torch"}
_PACKAGES |= {"seaborn": "seaborn", "skimage": "scikit-image"}
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_SECONDS_TO_HAND_OVER = 300


class RunningJob:
    """From here on the process writes to the job's log, and ends with the cause of any failure on the terminal too."""

    def __init__(self, snakemake: Any) -> None:
        # Starting Python and unpacking the job took processor time only.
        self.started, self.date = time.monotonic() - time.process_time(), now()
        self.snakemake, self.file = snakemake, JobFile.load(Path(snakemake.input.job))
        self.results, self.sources, self.effort = Path(self.file.results), self.file.sources, Effort()
        self.store = Store(self.results, self._describe)
        self.terminal, self.log = sys.stderr, Path(snakemake.log[0]).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115
        sys.stdout = sys.stderr = self.log
        sys.excepthook = lambda _, error, __: self._fail(error)
        signal.signal(signal.SIGTERM, self._stopped)
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(snakemake.threads)))
        tune_for_torch()
        resources = snakemake.resources
        print(f"{self.file.label}, with {resources.get('mem_mb')} MB and {resources.get('runtime')} minutes.")
        print("If this log ends with no error and no 'Done', the job was killed, most often for its memory.")

    def show_progress(self) -> None:
        """Write to the terminal as well, if someone is watching it."""
        # The libraries' bars for loading weights would draw over other jobs' lines.
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        if self.terminal.isatty():
            sys.stdout = sys.stderr = _Tee(self.log, self.terminal)

    def run(self, step: Step, **paths: Any) -> NoReturn:
        """Call the step with its arguments made into the types that it asks for, and end the process."""
        if self.snakemake.output.get("manifest") != self.file.manifest:
            raise InputError(
                f"the rule {self.snakemake.rule} needs the output manifest={self.file.manifest}; or, if this job is"
                " another step's, give the rule its own `jobs = ...` line, directly before it"
            )
        if code_digest(step.module) != self.file.source:
            raise InputError("the code changed after this job was planned; start snakemake again")
        work = self._workspace()
        if is_job_of_its_own():
            work.machine = self._hand_over_in_time(work.machine)
        typed = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(step.run)
        self._record(step, typed(step.settings(**self.file.settings), work, **paths))
        print("Done", flush=True)
        # Tearing torch down takes a second.
        os._exit(0)

    def _workspace(self) -> Workspace:
        file = self.file
        model_paths = {role: Path(path) for role, path in file.local_models.items()}
        identities = dict(file.settings.get("models", {}))
        for role, path in file.downloads.items():
            download = read_manifest(Path(path))
            model_paths[role] = Path(download.run["folder"])
            identities[role] = "{repository}@{commit}".format(**download.data)
        machine = Machine(**file.machine | {"threads": self.snakemake.threads})
        weights = Path(file.weights) if file.weights else None
        return Workspace(
            self.results, self.store, file.key, file.code, machine, model_paths, identities, weights, self.effort
        )

    def _hand_over_in_time(self, machine: Machine) -> Machine:
        """Shortly before its time is up, a job that has saved some work goes back into Slurm's queue to go on."""

        def requeue() -> None:
            if self.store.has_saved_work:
                print("Its time is nearly up, so it goes on in another job", flush=True)
                subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]], stderr=self.log)

        limit = 60 * int(self.snakemake.resources.runtime)
        threading.Timer(limit - min(_SECONDS_TO_HAND_OVER, limit / 3), requeue).start()
        return machine.model_copy(update={"checkpoint_seconds": min(machine.checkpoint_seconds, limit / 10)})

    def _describe(self) -> dict[str, Any]:
        """The job so far, for the seal of what it makes and for its manifest."""
        return {
            "rule": self.file.label.partition("/")[0],
            "date": self.date,
            "seconds": round(time.monotonic() - self.started, 1),
            "device": self.effort.device,
            "threads": self.snakemake.threads,
            "packages": _versions(tuple(name for module, name in _PACKAGES.items() if module in sys.modules)),
        }

    def _record(self, step: Step, done: Done) -> None:
        results, file = self.results, self.file
        run: dict[str, Any] = self._describe() | {
            "code": file.code,
            "script": file.script,
            "peak_mb": peak_mb(),
            **done.notes,
        }
        inputs = [Path(path) for path in self.snakemake.input if path != self.snakemake.input.job]
        read = [path.relative_to(results).as_posix() for path in inputs if path.is_relative_to(results)]
        declared = [Path(path) for path in self.snakemake.output if path != self.snakemake.output.manifest]
        declared = [path for path in declared if path.is_relative_to(results)]
        if outside := [path for path in done.files if not path.is_relative_to(results)]:
            raise InputError(f"a step's files lie within the results, but {outside[0]} does not")
        if isinstance(done.data.get("remarks"), str):
            raise InputError("a step's `remarks` are a list of sentences")
        if self.effort.units or not self.store.used:
            timing = {
                "start": run["seconds"] - self.effort.seconds,
                "rate": self.effort.seconds / (self.effort.units or 1),
            }
            write_json(Path(file.timing_file), timing)
        Manifest(
            file.label,
            file.key,
            listing(dict.fromkeys([*done.files, *declared]), results),
            done.data,
            inputs={name: input_digest(results, name) for name in read},
            run=run,
            outputs=[path.relative_to(results).as_posix() for path in declared],
            stored=self.store.used,
            parts=file.parts,
            when_outdated=step.when_outdated,
        ).save(Path(self.snakemake.output.manifest))

    def _stopped(self, *_: object) -> NoReturn:
        self._fail(InputError("stopped from outside: its time ran out, or it was cancelled or pre-empted"))

    def _fail(self, error: BaseException) -> NoReturn:
        cause = f"Error in {self.file.label}: {error}"
        if not isinstance(error, InputError):
            cause = f"Error in {self.file.label}: {type(error).__name__}: {error}"
            traceback.print_exception(error, file=self.log)
        print(cause, file=self.log, flush=True)
        print(cause, file=self.terminal, flush=True)
        os._exit(1)


@cache
def _versions(packages: tuple[str, ...]) -> dict[str, str]:
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in packages}
    return {"python": platform.python_version()} | {name: found.version for name, found in installed.items() if found}


class _Tee:
    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        return max(stream.write(text) for stream in self.streams)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.streams[-1], name)
