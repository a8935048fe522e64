import errno
import os
import shutil
import signal
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from studies import BIN, LEAST, POCKET, Folder, rules

from azulejo.diffusion.generator import Generator
from azulejo.diffusion.models import load_backbone
from azulejo.errors import InputError

ADAPTER = "lora/azulejo/adapter.safetensors"


def test_killed_training_resumes_to_the_same_weights(tmp_path):
    study = Folder.new(tmp_path / "study", LEAST, {"training": {"steps": 30}, "compute": {"checkpoint_seconds": 0}})
    study.keep("scroll-02", "floral-09")
    twin = study.copy(tmp_path / "twin")
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    command = study.command("-c2", "--until", "train_lora")
    with subprocess.Popen(
        command, cwd=study.path, env=environment, start_new_session=True, stderr=subprocess.DEVNULL
    ) as run:
        while not any(study.results.glob("store/adapters/*/checkpoint.pt")):
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (study.results / ADAPTER).exists()
    study.snakemake("--unlock")
    study.snakemake("-c2", "--until", "train_lora")
    assert "Resuming after step" in next(study.results.glob("logs/train_lora/*")).read_text()
    twin.run("--until", "train_lora")
    assert (study.results / ADAPTER).read_bytes() == (twin.results / ADAPTER).read_bytes()


@pytest.fixture
def unfinished(least):
    least.configure(sampling={"guidance": 2}, compute={"batch_size": 1})
    return least


def fail_on_the_third_image():
    draw, calls = Generator.draw, count(1)
    Generator.draw = lambda *given: 1 / 0 if next(calls) == 3 else draw(*given)


def test_generation_keeps_the_images_that_it_finished_and_names_the_cause(unfinished):
    before = unfinished.stamps("images/**/*.png")
    # Validation draws too, and Snakemake may start either first.
    output = unfinished.snakemake("-c1", "--until", "generate", check=False, prepare=fail_on_the_third_image)
    (log,) = unfinished.results.glob("logs/generate/**/*.log")
    assert all("ZeroDivisionError: division by zero" in text for text in (output, log.read_text()))
    finished = unfinished.stamps("images/**/*.png").items() - before.items()
    output = unfinished.snakemake("-c1")
    assert "1 image is drawn; 2 are kept" in output and "edited" not in output
    assert len(finished) == 2 and finished < unfinished.stamps("images/**/*.png").items()


def fit_one_image_at_a_time():
    draw = Generator.draw

    def limited(generator, seeds, subjects):
        if len(seeds) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return draw(generator, seeds, subjects)

    Generator.draw = limited


def test_generation_goes_on_after_running_out_of_memory(unfinished):
    unfinished.configure(compute={"batch_size": 4})
    unfinished.run(prepare=fit_one_image_at_a_time)
    assert unfinished.table("metrics")["valid"].sum() == 3
    assert "Out of memory" in next(unfinished.results.glob("logs/generate/**/*.log")).read_text()


def fill_the_disk_while_drawing():
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    draw = Generator.draw
    Generator.draw = lambda *given: setattr(os, "fsync", full) or draw(*given)


def test_a_full_disk_leaves_no_half_written_file(unfinished):
    before = {path: path.read_bytes() for path in unfinished.results.glob("images/**/*.png")}
    assert "No space left" in unfinished.snakemake("-c1", check=False, prepare=fill_the_disk_while_drawing)
    assert {path: path.read_bytes() for path in unfinished.results.glob("images/**/*.png")} == before
    assert not list(unfinished.results.rglob("*.partial"))
    assert "generate" in rules(unfinished.run())


def take_the_gpus_away():
    torch.cuda.is_available = torch.backends.mps.is_available = lambda: False


def test_a_job_that_was_promised_a_gpu_fails_without_one(unfinished):
    unfinished.configure(compute={"device": "gpu"})
    assert "promised a GPU" in unfinished.snakemake("-c1", check=False, prepare=take_the_gpus_away)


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
