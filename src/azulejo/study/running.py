"""A job as its script sees it: the log, the step, and then the manifest."""

import os
import platform
import signal
import sys
import time
import traceback
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn, TextIO

from pydantic import validate_call

from azulejo.errors import InputError
from azulejo.files.manifest import Manifest, listing, read_manifest
from azulejo.files.usage import peak_mb
from azulejo.process import tune_for_torch
from azulejo.steps.contract import Done, Effort
from azulejo.study.timings import Timing, save_timing
from azulejo.study.versions import result_version

_RECORDED = {name: name for name in "azulejo numpy pandas scipy torch diffusers transformers peft accelerate".split()}
_RECORDED |= {"PIL": "pillow", "cv2": "opencv-python-headless", "open_clip": "open_clip_torch"}
_RECORDED |= {"seaborn": "seaborn", "skimage": "scikit-image"}
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class RunningJob:
    """From here on the process writes to the job's log, and ends with the cause of any failure on the terminal too."""

    def __init__(self, snakemake: Any) -> None:
        # Starting Python and unpacking the job took processor time only.
        self.started = time.monotonic() - time.process_time()
        self.snakemake, self.ticket = snakemake, snakemake.params.ticket
        self.settings, self.sources = snakemake.params.settings, self.ticket["sources"]
        self.results, self.code, self.machine = (
            Path(self.ticket["results"]),
            self.ticket["code"],
            self.ticket["machine"],
        )
        self.terminal, self.log = sys.stderr, Path(snakemake.log[0]).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115
        sys.stdout = sys.stderr = self.log
        sys.excepthook = lambda _, error, __: self._fail(error)
        signal.signal(signal.SIGTERM, self._stopped)
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(snakemake.threads)))
        tune_for_torch()
        resources = snakemake.resources
        print(f"{self.ticket['label']}, with {resources.get('mem_mb')} MB and {resources.get('runtime')} minutes.")
        print("If this log ends with no error and no 'Done', the job was killed, most often for its memory.")

    @property
    def models(self) -> dict[str, str]:
        return {role: self.snakemake.input[role] for role in self.settings.get("models", ())}

    @property
    def origin(self) -> str:
        """A digest of its key and of all that it reads."""
        return Manifest({}, {}, self._needs(), key=self.ticket["key"]).origin

    def show_progress(self) -> None:
        """Write to the terminal as well, if someone is watching it."""
        # The libraries' bars for loading weights would draw over other jobs' lines.
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
        if self.terminal.isatty():
            sys.stdout = sys.stderr = _Tee(self.log, self.terminal)

    def run(self, step: Callable[..., Done], **arguments: Any) -> NoReturn:
        """Call the step with its arguments made into the types that it asks for, and end the process."""
        from azulejo.study.start import start_once

        if result_version(self.ticket["step"]) != self.code:
            raise InputError("the code changed after this job was planned; start snakemake again")
        start_once(Path(self.ticket["run"]))
        self._record(validate_call(step)(**arguments))
        print("Done", flush=True)
        # Tearing torch down takes a second.
        os._exit(0)

    def _needs(self) -> dict[str, str]:
        return {label: read_manifest(Path(path)).digest for label, path in self.ticket["needs"].items()}

    def _record(self, done: Done) -> None:
        seconds, effort = time.monotonic() - self.started, done.effort or Effort(1)
        run = {
            "code": self.code,
            "script": self.ticket["script"],
            "threads": self.snakemake.threads,
            "seconds": round(seconds, 1),
        }
        run |= {"device": effort.device, "peak_mb": peak_mb(), "packages": _versions(), **done.notes}
        files, declared = listing(done.files, self.results), set(map(Path, self.snakemake.output))
        outputs = [name for name in files if self.results / name in declared]
        stored = [path.relative_to(self.results).as_posix() for path in done.stored]
        key, parts = self.ticket["key"], self.ticket["parts"]
        manifest = Manifest(files, done.data, self._needs(), run, key, outputs, stored, parts)
        if effort.units:
            timing = Timing(seconds - effort.seconds, effort.seconds / effort.units)
            save_timing(Path(self.ticket["timings"]), self.ticket["label"], timing)
        manifest.save(Path(self.snakemake.output.manifest))

    def _stopped(self, *_: object) -> NoReturn:
        self._fail(InputError("stopped from outside: its time ran out, or it was cancelled or pre-empted"))

    def _fail(self, error: BaseException) -> NoReturn:
        known = isinstance(error, InputError)
        cause = f"Error in {self.ticket['label']}: {error if known else f'{type(error).__name__}: {error}'}"
        print(*([] if known else traceback.format_exception(error)), cause, sep="", file=self.log, flush=True)
        print(cause, file=self.terminal, flush=True)
        os._exit(1)


def _versions() -> dict[str, str]:
    """Of the packages that this job loaded."""
    loaded = [name for module, name in _RECORDED.items() if module in sys.modules]
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in loaded}
    return {"python": platform.python_version()} | {name: found.version for name, found in installed.items() if found}


class _Tee:
    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        return max(stream.write(text) for stream in self.streams)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.streams[-1], name)
