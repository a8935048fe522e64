"""The real Snakemake, in a process that has imported torch already.

Snakemake plans, schedules and prepares every job as it does for users. Only the start of Python for each job's script
is replaced, by a fork, which spares a small study minutes of imports.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
import tempfile

_PRELOADED = ["snakemake.cli", "snakemake.script", "azulejo.study.workflow", "azulejo.steps.running", "pytest"]
_PRELOADED += [
    f"azulejo.{name}"
    for name in """steps.trial report.page report.experiment_figures report.gap_figure collection.finding.finder
    diffusion.restoration metrics.requests metrics.calibration metrics.comparisons""".split()
]
_PRELOADED += [
    "azulejo.metrics.semantic",
    "transformers.models.dinov2.modeling_dinov2",
    "diffusers.loaders.lora_pipeline",
]
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(_PRELOADED)


def snakemake(arguments, folder, environment, prepare=None):
    """Its exit status and output. `prepare` is called first in its process, and can patch what the jobs run."""
    with tempfile.NamedTemporaryFile("r") as output:
        process = _CONTEXT.Process(target=_main, args=(arguments, folder, environment, prepare, output.name))
        process.start()
        process.join()
        return process.exitcode, output.read()


def _main(arguments, folder, environment, prepare, output):
    from snakemake import cli, script

    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["snakemake", *arguments]
    script.PythonScript.execute_script = _fork
    if prepare:
        prepare()
    try:
        cli.main()
    finally:
        atexit._run_exitfuncs()


def _fork(_, path, edit=False):
    if child := os.fork():
        if os.waitpid(child, 0)[1]:
            raise ChildProcessError(path)
        return
    try:
        runpy.run_path(path, run_name="__main__")
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
