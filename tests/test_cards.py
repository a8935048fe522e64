"""Cards and drivers that this torch cannot use. `nvidia-smi` is a script, and torch's own answers are patched."""

import os
from types import SimpleNamespace

import pytest
import torch

from azulejo.cards import usable_cards, why_unusable
from azulejo.compute import claim_device, free_card_bytes
from azulejo.errors import InputError


@pytest.fixture(autouse=True)
def cuda_13(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80", "sm_86", "sm_90a", "compute_120"])


@pytest.fixture
def plug_in(monkeypatch):
    def plug(*capabilities):
        cards = [SimpleNamespace(name="Tesla", major=major, minor=minor) for major, minor in capabilities]
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
        monkeypatch.setattr(torch.cuda, "get_device_properties", cards.__getitem__)

    return plug


@pytest.fixture
def driver(monkeypatch, tmp_path):
    def install(version, capability):
        answers = f"*driver*) echo {version};; *compute*) echo {capability};; *) echo Tesla;;"
        (tmp_path / "nvidia-smi").write_text(f'#!/bin/sh\ncase "$1" in {answers} esac\n')
        (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


def test_only_cards_with_kernels_are_used(plug_in):
    plug_in((6, 1), (7, 0), (7, 5), (8, 9), (9, 0), (13, 0))
    assert usable_cards() == [2, 3, 4, 5] and not why_unusable()


def test_an_old_card_is_named_with_the_install_line_and_never_claimed(plug_in, capsys):
    plug_in((7, 0))
    with pytest.raises(InputError, match=r"Tesla \(compute capability 7.0\).*pip install torch==\S+\+cu126"):
        claim_device("gpu").__enter__()
    with claim_device("auto") as device:
        assert device.type == "cpu" and "+cu126" in capsys.readouterr().err


def test_the_install_line_names_a_release_that_has_the_older_build(plug_in, monkeypatch):
    plug_in((7, 0))
    monkeypatch.setattr("azulejo.cards.version", {"torch": "2.20.0", "torchvision": "0.35.0"}.get)
    assert "torch==2.14.1+cu126 torchvision==0.29.1+cu126" in why_unusable()


def test_memory_that_torch_holds_but_does_not_use_counts_as_free(monkeypatch):
    for name, answer in {"mem_get_info": (2, 16), "memory_reserved": 14, "memory_allocated": 3}.items():
        monkeypatch.setattr(torch.cuda, name, lambda _, answer=answer: answer)
    assert free_card_bytes(torch.device("cuda")) == 13


@pytest.mark.parametrize(
    ("version", "capability", "remedy"),
    [("535.183.01", "8.0", "+cu126"), ("470.82", "8.0", "update the driver"), ("570.86", "12.0", "update the driver")],
)
def test_an_old_driver_is_named_with_what_mends_it(driver, version, capability, remedy):
    driver(version, capability)
    assert f"driver 580 or later, and the Tesla has {version}" in why_unusable() and remedy in why_unusable()


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's own card would answer")
def test_snakemake_names_the_driver_before_any_work(least, driver):
    driver("535.183.01", "8.0")
    least.configure(compute={"device": "gpu"}, samples=4)
    before = sorted(least.results.rglob("*"))
    assert "pip install torch==" in least.snakemake("-c1", check=False)
    assert sorted(least.results.rglob("*")) == before
