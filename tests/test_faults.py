import errno
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from studies import BIN, LEAST, POCKET, Folder

from azulejo.diffusion.generator import Generator
from azulejo.diffusion.models import load_backbone
from azulejo.errors import InputError

ADAPTER = "lora/azulejo/adapter.safetensors"


def test_killed_training_resumes_to_the_same_weights(tmp_path):
    study = Folder.new(tmp_path / "study", LEAST, {"training": {"steps": 30}, "compute": {"checkpoint_seconds": 0}})
    study.keep("scroll-02", "floral-09")
    twin, checkpoint = study.copy(tmp_path / "twin"), study.results / "lora/azulejo/checkpoint.pt"
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    command = study.command("-c2", "--until", "train_lora")
    with subprocess.Popen(
        command, cwd=study.path, env=environment, start_new_session=True, stderr=subprocess.DEVNULL
    ) as run:
        while not checkpoint.exists():
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (study.results / ADAPTER).exists()
    study.snakemake("--unlock")
    study.snakemake("-c2", "--until", "train_lora")
    assert "Resuming after step" in next(study.results.glob("logs/train_lora/*")).read_text()
    twin.run()
    assert (study.results / ADAPTER).read_bytes() == (twin.results / ADAPTER).read_bytes()


@pytest.fixture
def unfinished(study):
    study.configure(**LEAST, sampling={"guidance": 2}, compute={"batch_size": 1})
    return study


def test_generation_keeps_the_images_that_it_finished(unfinished, monkeypatch):
    before, draw, drawn = unfinished.stamps("images/**/*.png"), Generator.draw, []

    def fail_on_the_third(generator, seeds):
        drawn.append(seeds)
        if len(drawn) == 3:
            raise KeyboardInterrupt
        return draw(generator, seeds)

    monkeypatch.setattr(Generator, "draw", fail_on_the_third)
    with pytest.raises(KeyboardInterrupt):
        unfinished.run()
    finished = unfinished.stamps("images/**/*.png").items() - before.items()
    unfinished.run()
    assert len(finished) == 2 and finished < unfinished.stamps("images/**/*.png").items()


def test_generation_goes_on_after_running_out_of_memory(unfinished, monkeypatch):
    draw = Generator.draw

    def one_at_a_time(generator, seeds):
        if len(seeds) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return draw(generator, seeds)

    monkeypatch.setattr(Generator, "draw", one_at_a_time)
    unfinished.configure(compute={"batch_size": 4})
    unfinished.run()
    assert unfinished.table("metrics")["valid"].sum() == 6


def test_a_full_disk_leaves_no_half_written_file(unfinished, monkeypatch):
    before = {path: path.read_bytes() for path in unfinished.results.rglob("*.png")}

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        unfinished.run()
    assert {path: path.read_bytes() for path in unfinished.results.rglob("*.png")} == before
    assert not list(unfinished.results.rglob("*.partial"))
    assert len([job for job in unfinished.run() if job.startswith("generate/")]) == 2


def test_a_job_that_was_promised_a_gpu_fails_without_one(unfinished, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    unfinished.configure(compute={"device": "gpu"})
    with pytest.raises(InputError, match="promised a GPU"):
        unfinished.run()


@pytest.mark.parametrize("part", ["unet", "text_encoder"])
@pytest.mark.parametrize("whole_file", [True, False])
def test_missing_weights_are_never_replaced_by_random_ones(tmp_path, part, whole_file):
    model = Path(shutil.copytree(POCKET, tmp_path / "model"))
    weights = next((model / part).glob("*.safetensors"))
    rest = dict(list(load_file(weights).items())[1:])
    weights.unlink()
    if not whole_file:
        save_file(rest, weights, {"format": "pt"})
    with pytest.raises(InputError, match="no weights" if whole_file else "lacks 1 weights"):
        load_backbone(model)
