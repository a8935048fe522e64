"""A Slurm site's settings, as the resources that the plugin understands."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from azulejo.strict import Strict

# The plugin refuses a GPU type with any other character, in `gres` too.
_PLAIN_TYPE = re.compile(r"[\w.]*")
_GPU_GRES = re.compile(r"gpu(?::(?P<type>[\w.-]*[^\d:][\w.-]*|\d+(?=:)))?(?::(?P<count>\d+))?")


def _free_resources(resources: dict[str, str | int]) -> dict[str, str | int]:
    if taken := resources.keys() & {"gpu", "mem_mb", "runtime", "threads"}:
        raise ValueError(
            f"{min(taken)} follows from the keys under compute, and from cluster.max_minutes; set those, or use"
            " --set-resources"
        )
    return resources


Resources = Annotated[dict[Annotated[str, Field(pattern=r"^[a-z_]+$")], str | int], AfterValidator(_free_resources)]


class Cluster(Strict):
    account: str = ""
    cpu_partition: str = ""
    gpu_partition: str = ""
    gpu_type: str = Field(default="", pattern=r"^[\w.-]*$")
    max_minutes: int | None = Field(default=None, ge=1)
    cpu_resources: Resources = {}
    gpu_resources: Resources = {}

    def resources(self, gpu: bool) -> dict[str, str | int]:
        """Of a job with or without a GPU."""
        partition = (gpu and self.gpu_partition) or self.cpu_partition
        named: dict[str, str | int] = {"slurm_account": self.account, "slurm_partition": partition, "gpu": 0}
        named |= {**self.gpu_resources, **self._card()} if gpu else self.cpu_resources
        return {name: value for name, value in named.items() if value != ""}

    def _card(self) -> dict[str, str | int]:
        """One request for the card, as Slurm refuses a second. It goes through `gres` where the site asks for that."""
        gres = str(self.gpu_resources.get("gres", ""))
        if gres.startswith(("shard", "mps")):
            return {}
        by_gres = _GPU_GRES.fullmatch(gres)
        card_type, count = (by_gres and by_gres["type"]) or self.gpu_type, (by_gres and by_gres["count"]) or 1
        if not _PLAIN_TYPE.fullmatch(card_type):
            extra = f"--gpus-per-node={card_type}:{count} {self.gpu_resources.get('slurm_extra', '')}"
            return {"gres": "" if by_gres else gres, "slurm_extra": extra.strip()}
        if by_gres:
            return {"gres": ":".join(filter(None, ["gpu", card_type, str(count)]))}
        return {"gpu": 1, "gpu_model": card_type}
