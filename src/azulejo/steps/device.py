"""The device of one job."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from azulejo.compute import claim_device, describe
from azulejo.steps.contract import Effort, Machine


@contextmanager
def device_of(machine: Machine, effort: Effort) -> Iterator[torch.device]:
    """Held until the block ends, and named in `effort`."""
    if machine.threads:
        torch.set_num_threads(machine.threads)
    with claim_device(machine.device) as device:
        effort.device = describe(device)
        yield device
