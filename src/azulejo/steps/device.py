"""The device of one job."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from azulejo.compute import claim_device, describe
from azulejo.steps.work import Work


@contextmanager
def device_of(work: Work) -> Iterator[torch.device]:
    torch.set_num_threads(work.threads)
    with claim_device(work.context["compute"]["device"]) as device:
        work.notes["device"] = describe(device)
        yield device
