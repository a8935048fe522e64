"""What to ask of a cluster. `docs/performance.md` has the measurements."""

import math
import re

from azulejo.study.config import Cluster, Compute
from azulejo.study.job import Job
from azulejo.study.timings import DENOISING, EMBEDDING, Timings

_START_MINUTES = 5
_MARGIN = 3
# The Slurm plugin refuses a GPU type with any other character, in `gres` too.
_PLAIN_TYPE = re.compile(r"[\w.]*")


def memory_mb(job: Job, compute: Compute) -> int:
    if job.rule in (*DENOISING, "controls"):
        return compute.model_memory_mb + (2000 if job.rule == "restore" else 0)
    if job.rule in EMBEDDING:
        return compute.encoder_memory_mb + round(job.load / 20)
    # Alignment must fit a photo at the size limit.
    base = 3000 if job.rule in ("align_tiles", "align_reference", "import_images", "pretrain") else 1000
    return base + round(job.load / 20)


def minutes(job: Job, timings: Timings) -> int:
    """For all of its work, on the slower of the two estimates: a job that is cut short costs more than a wait."""
    seconds = max(timings.seconds(job.label, job.load), timings.rough_seconds(job.rule, job.load))
    return _START_MINUTES + math.ceil(_MARGIN * seconds / 60)


def site_resources(cluster: Cluster, gpu: bool) -> dict[str, str | int]:
    """The site's resources for a job with or without a GPU, its `gpu` count among them."""
    partition = (gpu and cluster.gpu_partition) or cluster.cpu_partition
    named: dict[str, str | int] = {"slurm_account": cluster.account, "slurm_partition": partition}
    named |= cluster.gpu_resources if gpu else cluster.cpu_resources
    if gpu and not _PLAIN_TYPE.fullmatch(cluster.gpu_type):
        named.setdefault("gres", f"gpu:{cluster.gpu_type}:1")
    # With `gres`, a second request for the same card would be refused.
    asks_by_gres = str(named.get("gres", "")).startswith(("gpu", "shard", "mps"))
    typed = re.fullmatch(r"gpu:([^:]+):(\d+)", str(named.get("gres")))
    if typed and not _PLAIN_TYPE.fullmatch(typed[1]):
        named |= {
            "gres": "",
            "slurm_extra": f"--gpus-per-node={typed[1]}:{typed[2]} {named.get('slurm_extra', '')}".strip(),
        }
    if gpu and not asks_by_gres:
        named["gpu_model"] = cluster.gpu_type
    return {name: value for name, value in named.items() if value != ""} | {"gpu": int(gpu and not asks_by_gres)}
