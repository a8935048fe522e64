"""What the trial cost, beside what the config asks of a cluster."""

import torch

from azulejo.smoke.findings import Finding

# A job asks for this many times its estimate.
_TIME_MARGIN = 3


def speed(work: str, seconds: float, configured: float) -> Finding:
    advice = f"; set compute.seconds_per_step to {seconds:.2g}, or Slurm jobs will run out of time"
    return Finding(
        "Seconds per step",
        f"{seconds:.3g} {work}, of {configured:g} assumed" + advice * (seconds > _TIME_MARGIN * configured),
    )


def memory(subject: str, peak_mb: int, key: str, asked_mb: int) -> Finding:
    advice = f"; raise compute.{key}, or Slurm will kill these jobs"
    return Finding(subject, f"{peak_mb} MB, of {asked_mb} MB asked" + advice * (peak_mb > asked_mb))


def card_memory(device: torch.device) -> list[Finding]:
    if device.type != "cuda":
        return []
    peak, total = torch.cuda.max_memory_allocated(device) >> 20, torch.cuda.mem_get_info(device)[1] >> 20
    return [Finding("Peak GPU memory", f"{peak} MB, of the card's {total} MB")]
