"""How work is shared out among jobs."""

import os
import re
from types import SimpleNamespace

import pytest
import warm
from studies import ROOT, Folder

from azulejo.cluster.site import Cluster
from azulejo.steps import features, generate
from azulejo.study.config import Compute
from azulejo.study.job import Job
from azulejo.study.packing import Packer, Part


def gpu_minutes(study, *settings):
    """The minutes that each job with a GPU asks for, by rule."""
    config = ["--configfile", ROOT / "config/sd15.yaml", "--config", "results=results", *settings]
    status, output = warm.snakemake(
        ["-s", str(ROOT / "Snakefile"), "-n", *map(str, config)], study.path, dict(os.environ)
    )
    assert status == 0, output
    jobs = re.findall(r"^rule (\w+):.*?resources: (.*?)$", output, re.MULTILINE | re.DOTALL)
    return [(rule, int(re.search(r"runtime=(\d+)", own)[1])) for rule, own in jobs if re.search(r"\bgpu=1", own)]


def test_the_sd15_study_takes_twelve_gpu_jobs_and_a_large_one_many_of_half_an_hour(tmp_path):
    study = Folder.new(tmp_path / "study")
    assert 4 < len(gpu_minutes(study)) <= 12
    drawing = [
        minutes for rule, minutes in gpu_minutes(study, "references=held_out", "samples=64") if rule == "generate"
    ]
    # A job asks for five minutes, and three times its estimate.
    assert len(drawing) > 20 and all(20 < (minutes - 5) / 3 < 40 for minutes in drawing)


@pytest.mark.parametrize(("device", "cores", "sizes"), [("gpu", 8, [12]), ("cpu", 2, [6, 6]), ("cpu", 64, [2] * 6)])
def test_short_work_splits_only_to_fill_cores(tmp_path, monkeypatch, device, cores, sizes):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    config = SimpleNamespace(compute=Compute(device=device, seconds_per_step=1), cluster=Cluster())
    parts = [Part(f"{number:02}", number, 10) for number in range(12)]
    packed = Packer(config, {}).pack(generate.STEP, "study", parts, lambda name, _: Job(generate.STEP, name))
    assert [len(work) for _, work in packed] == sizes
    assert sorted(number for _, work in packed for number in work) == list(range(12))


def test_a_minute_of_embedding_fills_two_cores(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    config = SimpleNamespace(compute=Compute(device="cpu"), cluster=Cluster())
    parts = [Part(f"{number:02}", number, 10) for number in range(40)]
    packed = Packer(config, {}).pack(features.OF_IMAGES, "study", parts, lambda name, _: Job(features.OF_IMAGES, name))
    assert [len(work) for _, work in packed] == [20, 20]
