"""A small study through a real one-node Slurm with two fake GPUs."""

import os
import re
import subprocess
import time

import pytest
from studies import BIN, LEAST, ROOT, SMALL, Folder, azulejo, save_small_encoder

pytestmark = pytest.mark.slurm
SCRIPT = ROOT / ".ci/local-slurm.sh"
PROFILE = (
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
)


def slurm(*command):
    return subprocess.run([SCRIPT, "run", *command], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def cluster():
    # Two CPUs keep the node from starting more jobs than the machine can run.
    subprocess.run([SCRIPT, "up"], check=True, env=os.environ | {"CPUS": "2"})
    yield
    subprocess.run([SCRIPT, "down"], check=True)


class StudyFolder(Folder):
    """Made by `azulejo init`, and run with its own Snakefile and profile."""

    def command(self, *arguments):
        return [BIN / "snakemake", *arguments, "--configfile", "study.yaml"]


@pytest.fixture
def study(tmp_path):
    azulejo("init", tmp_path)
    save_small_encoder(tmp_path / "encoder")
    (tmp_path / "study.yaml").write_text("{}")
    study = StudyFolder(tmp_path)
    for change in (
        SMALL,
        LEAST,
        {"cluster": {"account": "tiles", "cpu_partition": "cpu", "gpu_partition": "gpu", "gpu_type": "fake"}},
    ):
        study.configure(**change)
    study.keep("scroll-02", "floral-09")
    return study


def requests():
    """What each job asked for, by rule."""
    jobs = slurm("scontrol", "--oneliner", "show", "job").splitlines()
    return {re.search(r"Comment=rule_(\w+?)(?:_wildcards| )", job)[1]: job for job in jobs}


def test_a_study_runs_offline_and_resumes_after_scancel(cluster, study):
    study.configure(training={"steps": 120}, compute={"checkpoint_seconds": 0})
    command = [SCRIPT, "run", *study.command(*PROFILE)]
    with (
        (study.path / "run.log").open("w") as log,
        subprocess.Popen(
            command, cwd=study.path, env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}, stderr=log
        ) as run,
    ):
        while not (study.results / "lora/azulejo/checkpoint.pt").exists():
            assert run.poll() is None, (study.path / "run.log").read_text()
            time.sleep(0.1)
        slurm("scancel", re.search(r"JobId=(\d+)", requests()["train_lora"])[1])
    assert run.returncode == 0, (study.path / "run.log").read_text()
    assert "Resuming after step" in next(study.results.glob("logs/train_lora/*")).read_text()
    assert len(study.table("metrics")) == 3
    assert not [rule for rule, job in requests().items() if "gpu" in job.replace(str(study.path), "")]
    assert "Nothing to be done" in study.snakemake("-n", prefix=[SCRIPT, "run"])


def test_only_training_generation_and_embedding_ask_for_a_gpu(cluster, study):
    """The fake GPUs run nothing, so each job's output is first made here; Slurm then only confirms it."""
    study.run()
    study.configure(compute={"device": "gpu"})
    study.snakemake(*PROFILE, "--forceall", prefix=[SCRIPT, "run"])
    asked = requests()
    on_gpu = {rule for rule, job in asked.items() if "gpu:fake" in job}
    assert on_gpu == {"train_lora", "generate", "features", "tile_features"} < asked.keys()
    assert all(
        f"Partition={'gpu' if rule in on_gpu else 'cpu'} " in job and "Account=tiles" in job
        for rule, job in asked.items()
    )
    study.configure(samples=4)
    study.snakemake(*PROFILE, "--retries", "0", check=False, prefix=[SCRIPT, "run"])
    assert any("promised a GPU" in log.read_text() for log in study.results.glob("logs/generate/**/*.log"))
