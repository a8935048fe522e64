"""Doing one job: its step, then its manifest."""

import gc
import importlib
import os
import platform
import sys
import time
import traceback
from contextlib import redirect_stderr, redirect_stdout
from importlib import metadata
from pathlib import Path
from typing import Any, TextIO

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.manifest import Manifest, read_manifest
from azulejo.files.usage import peak_mb
from azulejo.steps.work import Work
from azulejo.study.versions import result_version

_RECORDED = {
    **{
        name: name
        for name in ("azulejo", "numpy", "pandas", "scipy", "torch", "diffusers", "transformers", "peft", "accelerate")
    },
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "open_clip": "open_clip_torch",
    "seaborn": "seaborn",
}
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def run_job(job: dict[str, Any], threads: int = 1) -> None:
    started, results = time.monotonic(), Path(job["results"])
    if result_version(job["step"]) != job["code"]:
        raise InputError("the code changed after this job was planned; start snakemake again")
    path = results / job["manifest"]
    # The files that an earlier key vouched for are about to change.
    for earlier in path.parent.glob(f"{path.name.rsplit('.', 2)[0]}.{'?' * 12}.json"):
        earlier.unlink()
    needs = {
        role: {label: read_manifest(results / name) for label, name in named.items()}
        for role, named in job["needs"].items()
    }
    work = Work(results, job["settings"], job["context"], job["code"], needs, threads)
    files, data = importlib.import_module(job["step"]).run(work)
    listed = {file.relative_to(results).as_posix(): (digest.of_file(file), file.stat().st_size) for file in files}
    read = {label: manifest.digest for named in needs.values() for label, manifest in named.items()}
    record = {
        "code": job["code"],
        "threads": threads,
        "seconds": round(time.monotonic() - started, 1),
        "peak_mb": peak_mb(),
        "packages": _versions(),
    }
    Manifest(listed, data, read, record | work.notes).save(path)


def run_as_process(job: dict[str, Any], threads: int, log: str) -> None:
    """Do a job with its output in `log`, and end the process."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    if not job["step"].endswith(".fetch"):
        os.environ["HF_HUB_OFFLINE"] = "1"
    # Importing torch makes a million objects that never die; walking them would take seconds.
    gc.set_threshold(200_000, 20, 50)
    terminal, status = sys.stderr, 1
    with open(log, "w", buffering=1, encoding="utf-8") as file:
        live = job["step"].endswith((".train_lora", ".pretrain", ".try_models")) and terminal.isatty()
        stream: Any = _Tee(file, terminal) if live else file
        with redirect_stdout(stream), redirect_stderr(stream):
            try:
                run_job(job, threads)
                status = 0
            except Exception as error:
                print(f"Error: {error}", file=terminal, flush=True)
                print(error if isinstance(error, InputError) else traceback.format_exc(), file=file)
    os._exit(status)


def _versions() -> dict[str, str]:
    """Of the packages that this job loaded."""
    installed = {
        module: next(iter(metadata.distributions(name=name)), None)
        for module, name in _RECORDED.items()
        if module in sys.modules
    }
    return {"python": platform.python_version()} | {
        _RECORDED[module]: found.version for module, found in installed.items() if found
    }


class _Tee:
    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        return max(stream.write(text) for stream in self.streams)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.streams[-1], name)
