"""Every rule's script: hand the job to the package."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

job = snakemake.params.job
# A conda environment has the dependencies, and takes the package itself from where the plan was made.
sys.path.append(job["package"])
import_module("azulejo.study.runner").run_as_process(job, snakemake.threads, snakemake.log[0])
