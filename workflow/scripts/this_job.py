"""What every script imports first: the job that Snakemake started it for."""

import sys
from importlib import import_module

snakemake = sys.modules["__main__"].snakemake
# A conda environment has the dependencies, and takes the package itself from where the plan was made.
sys.path.append(snakemake.params.ticket["package"])
job = import_module("azulejo.study.running").RunningJob(snakemake)
