"""What the `snakemake` command line asks for, where Snakemake does not tell a workflow."""

import os
import re
import shutil
from collections.abc import Sequence
from itertools import takewhile

from azulejo.errors import InputError


class Invocation:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = arguments
        flags = {argument.partition("=")[0] for argument in arguments if argument.startswith("-")}
        # Switches that take no value can share one dash.
        flags |= {f"-{letter}" for flag in flags if re.fullmatch(r"-[fFknpqt]+", flag) for letter in flag[1:]}
        self.dry_run = bool(flags & {"-n", "--dry-run", "--dryrun"})
        self.touches = bool(flags & {"-t", "--touch"}) and not self.dry_run
        self.deletes_output = "--delete-all-output" in flags
        self.deploys = bool(flags & {"--sdm", "--software-deployment-method", "--deployment", "--use-conda"})
        routed = flags & {"--profile", "--workflow-profile", "--executor", "-e"} or "SNAKEMAKE_PROFILE" in os.environ
        self.on_slurm = bool(routed and shutil.which("sbatch"))

    def check_quoting(self) -> None:
        """Snakemake writes `--config` into each Slurm script without escaping an apostrophe."""
        for at, argument in enumerate(self.arguments if self.on_slurm else ()):
            values = takewhile(lambda value: not value.startswith("-"), self.arguments[at + 1 :])
            if argument in ("--config", "-C") and (quoted := next((one for one in values if "'" in one), None)):
                raise InputError(
                    f"Snakemake cannot pass the apostrophe in --config {quoted} to a Slurm job; put that setting in a"
                    " file, and name the file with --configfile"
                )
