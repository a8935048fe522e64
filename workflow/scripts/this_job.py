"""What every script imports first: the job that Snakemake started it for."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

snakemake = sys.modules["__main__"].snakemake
if "job" not in snakemake.input.keys():  # noqa: SIM118
    sys.exit(f"Error: the rule {snakemake.rule} needs the input job=jobs.file")
# A conda environment has the dependencies, and takes the package itself from where the plan was made.
sys.path.append(json.loads(Path(snakemake.input.job).read_bytes())["package"])
job = import_module("azulejo.steps.running").RunningJob(snakemake)
# Snakemake runs no `onstart` of a module, so the first job may have to start the run.
import_module("azulejo.study.start").start_once(Path(os.environ[job.file.run_variable]))
