"""The input and resource functions of one rule, which answer from its jobs' files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from azulejo.steps.contract import Step
from azulejo.steps.job_file import JobFile

# No rule makes this, so Snakemake concludes that the job cannot run, and takes a file that exists as it is.
UNPLANNED = "a job that is not in this study's plan"
Inputs = Callable[[Any], list[str]]


class RuleJobs:
    def __init__(
        self, step: Step, site: dict[str, Any], job_file_of: Callable[[str], tuple[Path, JobFile] | None]
    ) -> None:
        self.step, self.site = step, site
        self._find = lambda wildcards: job_file_of(next(iter(wildcards), ""))

    def file(self, wildcards: Any) -> str:
        """The job file."""
        found = self._find(wildcards)
        return str(found[0]) if found else UNPLANNED

    def manifests(self, role: str) -> Inputs:
        """Of the jobs that it needs in this role. Each lists the files that its job made."""
        return self._inputs(lambda job: job.manifests.get(role, []))

    def outputs(self, role: str, ending: str = "") -> Inputs:
        """Of the jobs that it needs in this role."""
        return self._inputs(lambda job: [name for name in job.outputs[role] if name.endswith(ending)])

    def model(self, *roles: str) -> Inputs:
        """The downloads of those of these models that come from the hub. The others are in the job file by hash."""
        return self._inputs(lambda job: [job.downloads[role] for role in roles if role in job.downloads])

    @property
    def weights(self) -> Inputs:
        """The LoRA or the fine-tuned network that it draws with, if that was trained in these results."""
        return self._inputs(lambda job: [job.weights] if job.weights and job.weights_are_input else [])

    @property
    def on_cpu(self) -> dict[str, Any]:
        return self._resources(gpu=False)

    @property
    def on_gpu(self) -> dict[str, Any]:
        return self._resources(gpu=True)

    def _resources(self, gpu: bool) -> dict[str, Any]:
        """The site's, with memory and time that grow with each attempt."""
        if gpu != self.step.takes_gpu:
            raise ValueError(
                f"the step {self.step.name} has takes_gpu={self.step.takes_gpu}, and its rule says otherwise"
            )

        def memory(wildcards: Any, attempt: int) -> int:
            return int(self._planned(wildcards).memory_mb * attempt)

        def minutes(wildcards: Any, attempt: int) -> int:
            wanted = self._planned(wildcards).minutes * attempt
            return int(min(wanted, self.site["max_minutes"] or wanted))

        return {**self.site["gpu" if gpu else "cpu"], "mem_mb": memory, "runtime": minutes}

    def _planned(self, wildcards: Any) -> JobFile:
        found = self._find(wildcards)
        assert found is not None, "Snakemake asks only about jobs whose inputs can be made"
        return found[1]

    def _inputs(self, choose: Callable[[JobFile], list[str]]) -> Inputs:
        return lambda wildcards: choose(found[1]) if (found := self._find(wildcards)) else []
