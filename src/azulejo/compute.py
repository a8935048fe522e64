"""Choosing a device, and living within its memory."""

import gc
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

import torch
from filelock import FileLock, Timeout

from azulejo.cards import usable_cards, why_unusable
from azulejo.errors import InputError

S = TypeVar("S")
T = TypeVar("T")


@contextmanager
def claim_device(wanted: str) -> Iterator[torch.device]:
    """The device for `auto`, `cpu` or `gpu`. A CUDA device is held until the block ends."""
    # Without an allocation, any GPU that a Slurm job sees belongs to someone else.
    may_use_cuda = wanted != "cpu" and ("SLURM_JOB_ID" not in os.environ or "CUDA_VISIBLE_DEVICES" in os.environ)
    if may_use_cuda and (indices := usable_cards()):
        with first_free([str(torch.cuda.get_device_properties(index).uuid) for index in indices]) as chosen:
            index = indices[chosen]
            torch.cuda.set_device(index)
            # Some of cuDNN's transposed convolutions add in no fixed order.
            torch.backends.cudnn.deterministic = True
            yield torch.device("cuda", index)
    elif wanted != "cpu" and torch.backends.mps.is_available():
        with first_free(["mps"]):
            yield torch.device("mps")
    else:
        fault = why_unusable() if may_use_cuda else ""
        if wanted == "gpu":
            raise InputError(
                "this job was promised a GPU (compute.device is 'gpu')"
                + (f", but {fault}" if fault else " and finds none; check the profile's GPU partition, or use 'cpu'")
            )
        if fault:
            print(f"Running on the CPU: {fault}", file=sys.stderr)
        yield torch.device("cpu")


@contextmanager
def first_free(cards: Sequence[str]) -> Iterator[int]:
    """The index of a card that no other process of this user holds, waiting for one if need be.

    Slurm may give two jobs a share of one card, so under it only the processes of one job take turns.
    """
    holder = f"azulejo-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    for attempt in count():
        for index, card in enumerate(cards):
            try:
                held = FileLock(Path(tempfile.gettempdir(), f"{holder}-{card}.lock")).acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield index
            return
        if not attempt:
            print("Waiting for a GPU: your other jobs hold every one", file=sys.stderr, flush=True)
        time.sleep(0.2)


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def release_memory() -> None:
    """Free the models that are no longer in use, which cycles of references would keep alive."""
    gc.collect()
    torch.cuda.empty_cache()


def free_card_bytes(device: torch.device) -> int:
    """What the driver calls free, and what torch has taken from it but is not using."""
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)


class Batches:
    """A batch size that halves, for good, whenever the device runs out of memory."""

    def __init__(self, size: int) -> None:
        self.size = size

    def attempt(self, work: Callable[[int], T]) -> T:
        """`work(size)`, which must be safe to start again."""
        while True:
            try:
                return work(self.size)
            except RuntimeError as error:
                if "out of memory" not in str(error) or self.size == 1:
                    raise
            self.size //= 2
            release_memory()
            print(f"Out of memory; going on with batches of {self.size}", flush=True)

    def over(self, items: Sequence[S], work: Callable[[Sequence[S]], Sequence[T]]) -> Iterator[T]:
        """One result per item, yielded as soon as its batch is done."""
        done = 0

        def next_batch(size: int) -> Sequence[T]:
            return work(items[done : done + size])

        while done < len(items):
            results = self.attempt(next_batch)
            yield from results
            done += len(results)
