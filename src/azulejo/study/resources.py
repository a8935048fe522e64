"""Memory and time to ask of a cluster, from a job's size. `docs/performance.md` has the measurements."""

import math

from azulejo.study.config import Compute
from azulejo.study.job import Job

_DENOISING = ("train_lora", "generate", "controls", "restore", "try_models")
_EMBEDDING = ("features", "tile_features", "ratings")
# Seconds per unit of load, on one slow core.
_SECONDS = {
    "align_tiles": 1.5,
    "align_reference": 5,
    "import_images": 0.3,
    "pretrain": 1,
    **dict.fromkeys(_EMBEDDING, 0.5),
}
_START_MINUTES = 10
_MARGIN = 3


def memory_mb(job: Job, compute: Compute) -> int:
    if job.rule in _DENOISING:
        return compute.model_memory_mb + (2000 if job.rule == "restore" else 0)
    if job.rule in _EMBEDDING:
        return compute.encoder_memory_mb + round(job.load / 20)
    # Alignment must fit a photo at the size limit.
    base = 3000 if job.rule in ("align_tiles", "align_reference", "import_images", "pretrain") else 1000
    return base + round(job.load / 20)


def minutes(job: Job, compute: Compute) -> int:
    seconds = compute.seconds_per_step if job.rule in _DENOISING else _SECONDS.get(job.rule, 0.02)
    return _START_MINUTES + math.ceil(_MARGIN * job.load * seconds / 60)
