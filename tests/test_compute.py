import threading
from types import SimpleNamespace

import pytest
import torch

from azulejo.compute import Batches, claim_device
from azulejo.errors import InputError


@pytest.fixture
def two_cards(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", lambda index: None)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_80"])
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda at: SimpleNamespace(uuid=f"card{at}", name="A100", major=8, minor=0)
    )
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)


def test_jobs_spread_over_the_cards_and_a_third_says_that_it_waits(two_cards, capsys):
    taken = []

    def third_job():
        with claim_device("auto") as device:
            taken.append(device.index)

    third = threading.Thread(target=third_job)
    with claim_device("gpu") as first:
        with claim_device("gpu") as second:
            third.start()
            third.join(0.5)
            assert (first.index, second.index, taken) == (0, 1, [])
        third.join()
    assert taken == [1] and "Waiting for a GPU" in capsys.readouterr().err


def test_slurm_jobs_that_share_a_card_do_not_wait_for_each_other(two_cards, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    with claim_device("gpu") as first:
        monkeypatch.setenv("SLURM_JOB_ID", "2")
        with claim_device("gpu") as second:
            assert first == second


def test_a_slurm_job_uses_no_card_that_it_was_not_given(two_cards, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with claim_device("auto") as device:
        assert device.type == "cpu"
    with pytest.raises(InputError, match="promised a GPU"), claim_device("gpu"):
        pass


def test_batches_shrink_until_they_fit_and_lose_nothing():
    def work(items):
        if len(items) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return items

    batches = Batches(8)
    assert list(batches.over(range(7), work)) == list(range(7))
    assert batches.size == 2
    with pytest.raises(torch.OutOfMemoryError):
        batches.attempt(lambda size: work(range(3)))
