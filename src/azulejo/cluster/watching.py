"""Keeping track of a run's Slurm jobs, so that none is awaited for ever and none is started twice.

The plugin waits for a job in any state that it does not know as final, and for one that it cannot find. So this file
stands in for `sbatch`, `squeue` and `sacct` on the PATH of a run. It notes each submitted job in a ledger, and answers
the plugin's question for every one of them, in the plugin's terms. It runs as a script, on the standard library alone.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

LEDGER = ".slurm-jobs"
_LEDGER_VARIABLE, _PATH_VARIABLE = "AZULEJO_SLURM_LEDGER", "AZULEJO_SLURM_PATH"
# A job in any other state will not run again by itself.
_ALIVE = {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING", "SUSPENDED", "STOPPED", "REQUEUED", "REQUEUE_FED"}
_ALIVE |= {"RESIZING", "SIGNALING", "STAGE_OUT", "EXPEDITING"}
# States and reasons of a job that stays in the queue and never starts.
_HOPELESS = re.compile(
    r"SPECIAL_EXIT|REQUEUE_HOLD|RESV_DEL_HOLD|requeued.held|JobHoldMaxRequeue|DependencyNeverSatisfied|BadConstraints"
    r"|Partition(Config|TimeLimit)|Invalid(Account|QOS)|NotAllowed|MaxMemPerLimit|Max\w+Per(Job|Node)(Limit)?\b"
)


class _Job(NamedTuple):
    run: str
    number: str
    cluster: str


def watch(folder: Path, results: Path) -> None:
    """Put the stand-ins into `folder`, and that first on this process's PATH."""
    folder.mkdir(parents=True, exist_ok=True)
    for command in filter(shutil.which, ("sbatch", "squeue", "sacct")):
        line = shlex.join([sys.executable, "-I", "-S", __file__, command])
        (folder / command).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (folder / command).chmod(0o755)
    (results / LEDGER).unlink(missing_ok=True)
    os.environ |= {_LEDGER_VARIABLE: str((results / LEDGER).resolve()), _PATH_VARIABLE: os.environ["PATH"]}
    os.environ["PATH"] = f"{folder.resolve()}{os.pathsep}{os.environ['PATH']}"


def is_job_of_its_own() -> bool:
    """Whether a run submitted this process to Slurm. A whole run inside one allocation is not such a job."""
    return _LEDGER_VARIABLE in os.environ and "SLURM_JOB_ID" in os.environ


def jobs_left_running(results: Path) -> list[str]:
    """The numbers of the jobs that the last run submitted and that are still queued or running."""
    jobs = _jobs_in(results / LEDGER) if shutil.which("squeue") else []
    try:
        return [number for number, (state, _) in _queue(jobs).items() if state in _ALIVE]
    except subprocess.CalledProcessError:
        return []


def cancellations(results: Path) -> list[str]:
    """A sentence for each job of this run that was cancelled as it could never start."""
    lines = (results / LEDGER).read_text().splitlines() if (results / LEDGER).exists() else []
    return [line.removeprefix("# ") for line in lines if line.startswith("# ")]


def _jobs_in(ledger: Path) -> list[_Job]:
    lines = ledger.read_text().splitlines() if ledger.exists() else []
    return [_Job(*line.split("|")) for line in lines if not line.startswith("#")]


def _ask(command: str, *arguments: str, cluster: str = "") -> list[list[str]]:
    """The fields of each line of the real command's answer."""
    on_cluster = [f"--clusters={cluster}"] if cluster else []
    done = subprocess.run([_real(command), *arguments, *on_cluster], capture_output=True, text=True, check=True)
    return [line.strip().split("|") for line in done.stdout.splitlines() if "|" in line]


def _real(command: str) -> str:
    return shutil.which(command, path=os.environ.get(_PATH_VARIABLE)) or command


def _queue(jobs: list[_Job]) -> dict[str, tuple[str, str]]:
    """The state and the reason of each job of their runs that the controller still knows, by number."""
    found = {}
    for run, cluster in {(job.run, job.cluster) for job in jobs}:
        question = ("--format=%i|%T|%r", "--states=all", "--noheader", "--name", run)
        for number, state, *reason in _ask("squeue", *question, cluster=cluster):
            found[number] = state.split()[0], " ".join(reason)
    return found


def _states(ledger: Path) -> dict[str, str]:
    """A job that the controller has forgotten is `UNKNOWN`, which Snakemake judges by its outputs."""
    # The ledger is read first, so that a job which is submitted meanwhile is not taken for a forgotten one.
    jobs = _jobs_in(ledger)
    queue, clusters = _queue(jobs), {job.number: job.cluster for job in jobs}
    known = {number.partition("_")[0] for number in queue}
    states = {job.number: "UNKNOWN" for job in jobs if job.number not in known}
    for number, (state, reason) in queue.items():
        states[number] = state if state in (*_ALIVE, "COMPLETED", "TIMEOUT", "OUT_OF_MEMORY", "CANCELLED") else "FAILED"
        if hopeless := _HOPELESS.search(f"{state} {reason}" if state == "PENDING" else state):
            _ask("scancel", number, cluster=clusters.get(number, ""))
            remedy = (
                "set cluster.max_minutes" if re.search("Time|Wall", hopeless[0]) else "check the keys under cluster"
            )
            _note(ledger, f"# Slurm job {number} was cancelled, as it could never start ({state}, {reason}); {remedy}.")
            states[number] = "FAILED"
    return states


def _submit(arguments: list[str], ledger: Path) -> int:
    done = subprocess.run([_real("sbatch"), *arguments], stdout=subprocess.PIPE, text=True)
    if "--job-name" in arguments and (answer := re.search(r"^(\d+)(?:;(\S+))?$", done.stdout, re.MULTILINE)):
        cluster = _value_of("--clusters", arguments) and (answer[2] or _value_of("--clusters", arguments))
        _note(ledger, "|".join([_value_of("--job-name", arguments), answer[1], cluster]))
    print(done.stdout, end="")
    return done.returncode


def _value_of(option: str, arguments: list[str]) -> str:
    return arguments[arguments.index(option) + 1] if option in arguments else ""


def _note(ledger: Path, line: str) -> None:
    with ledger.open("a") as file:
        file.write(f"{line}\n")


def _stand_in(command: str, arguments: list[str]) -> None:
    ledger = Path(os.environ[_LEDGER_VARIABLE])
    if command == "sbatch":
        sys.exit(_submit(arguments, ledger))
    if "--name" not in arguments:
        os.execv(_real(command), [command, *arguments])
    try:
        for number, state in _states(ledger).items():
            print(f"{number}|{state}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.stderr)


if __name__ == "__main__":
    _stand_in(sys.argv[1], sys.argv[2:])
