"""Making a pre-empted Slurm job count as failed, so that Snakemake tries it again.

The Slurm plugin waits for such a job for ever. One that Slurm requeues is pending again, and is not affected.
"""

import os
import shlex
import shutil
from pathlib import Path


def report_preemption_as_failure(folder: Path) -> None:
    """Puts wrappers of the plugin's two status commands into `folder`, and that first on this process's PATH."""
    folder.mkdir(parents=True, exist_ok=True)
    for command in ("squeue", "sacct"):
        if real := shutil.which(command):
            lines = [
                f'states=$({shlex.quote(real)} "$@") || exit',
                "printf '%s\\n' \"$states\" | sed 's/|PREEMPTED$/|FAILED/'",
            ]
            (folder / command).write_text("\n".join(["#!/bin/sh", *lines, ""]))
            (folder / command).chmod(0o755)
    os.environ["PATH"] = f"{folder.resolve()}{os.pathsep}{os.environ['PATH']}"
