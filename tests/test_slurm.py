"""A small study through a real one-node Slurm with fake GPUs."""

import os
import re
import subprocess
import time
from contextlib import contextmanager

import pytest
from studies import BIN, ROOT, initialised

pytestmark = pytest.mark.slurm
SCRIPT = ROOT / ".ci/local-slurm.sh"
INSIDE = [SCRIPT, "run"]
PROFILE = "--profile slurm --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1".split()
SITE = {"account": "tiles", "cpu_partition": "cpu", "gpu_partition": "gpu"}


def slurm(*command):
    return subprocess.run([*INSIDE, *command], check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """Run before the cluster is up, which would stall a Snakemake outside it."""
    study = initialised(tmp_path_factory.mktemp("slurm") / "study", {"cluster": SITE})
    study.run()
    return study


@pytest.fixture
def study(done, tmp_path):
    # Two CPUs keep the node from starting more jobs than the machine can run.
    subprocess.run([SCRIPT, "up"], check=True, env=os.environ | {"CPUS": "2"})
    copy = done.copy(tmp_path / "study")
    yield copy
    subprocess.run([SCRIPT, "down"], check=True)


def requests(rule=r"\w+?"):
    """What each job asked for, oldest first, with its rule."""
    jobs = slurm("scontrol", "--oneliner", "show", "job").splitlines()
    return [(found[1], job) for job in jobs if (found := re.search(rf"Comment=rule_({rule})(?:_wildcards| )", job))]


def field(job, name):
    return re.search(rf"\b{name}=(\S+)", job)[1]


@contextmanager
def training_under_way(study, *targets):
    """Yields the training job's id once it has a checkpoint, and then waits for the run to succeed."""
    study.configure(training={"steps": 150}, compute={"checkpoint_seconds": 0})
    environment, log = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}, study.path / "run.log"
    with log.open("w") as file:
        run = subprocess.Popen(
            [*INSIDE, *study.command(*targets, *PROFILE)], cwd=study.path, env=environment, stderr=file
        )
    try:
        while not any(study.results.glob("store/adapters/*/checkpoint.pt")):
            assert run.poll() is None, log.read_text()
            time.sleep(0.1)
        yield field(requests("train_lora")[0][1], "JobId")
        assert run.wait(600) == 0, log.read_text()
    finally:
        run.kill()
    assert "Resuming after step" in (study.results / "logs/train_lora/azulejo.log").read_text()


def test_a_run_keeps_to_its_plan_and_retries_a_cancelled_job_with_more(study):
    rows = study.rows()
    with training_under_way(study) as job:
        study.write_rows([*rows, {"image": "photos/floral-10.jpg", "corners": "not yet"}])
        slurm("scancel", job)
    (_, first), (_, second) = requests("train_lora")
    assert (field(first, "MinMemoryNode"), field(second, "MinMemoryNode")) == ("2000M", "4000M")
    assert field(second, "TimeLimit") > field(first, "TimeLimit")
    assert len(study.table("metrics")) == 3 and len(study.table("tiles")) == len(rows)
    assert not [rule for rule, job in requests() if "gpu" in job.replace(str(study.path), "")]
    study.write_rows(rows)
    assert "Nothing to be done" in study.snakemake("-n", prefix=INSIDE)


def test_a_job_that_is_preempted_for_good_is_tried_again(study):
    with training_under_way(study, "results/lora/azulejo/adapter.safetensors"):
        slurm("srun", "--partition=urgent", "--cpus-per-task=2", "--mem=100", "true")
    assert [field(job, "JobState") for _, job in requests("train_lora")] == ["PREEMPTED", "COMPLETED"]


def test_a_training_that_outlasts_the_cap_goes_on_in_another_job(study):
    """Slurm keeps a requeued job waiting for two minutes, which the test cuts short."""
    study.configure(training={"steps": 100_000}, cluster={"max_minutes": 1})
    environment, log = (
        os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
        study.results / "logs/train_lora/azulejo.log",
    )
    command = [*INSIDE, *study.command("--until", "train_lora", *PROFILE, "--retries", "0")]
    with subprocess.Popen(command, cwd=study.path, env=environment, stderr=subprocess.DEVNULL) as run:
        try:
            deadline = time.monotonic() + 300
            while not (log.exists() and "Resuming after step" in log.read_text()):
                assert run.poll() is None and time.monotonic() < deadline
                for _, job in (request for request in requests("train_lora") if "Reason=BeginTime" in request[1]):
                    slurm("scontrol", "update", f"JobId={field(job, 'JobId')}", "StartTime=now")
                time.sleep(1)
        finally:
            run.kill()
    ((_, job),) = requests("train_lora")
    assert (field(job, "TimeLimit"), field(job, "Restarts")) == ("00:01:00", "1")
    study.snakemake("--unlock", prefix=INSIDE)
    assert f"scancel {field(job, 'JobId')}" in study.snakemake(*PROFILE, check=False, prefix=INSIDE)


def test_a_job_that_its_partition_would_never_start_ends_the_run_with_the_remedy(study):
    slurm("scontrol", "update", "PartitionName=cpu", "MaxTime=2")
    output = study.snakemake(
        "-R", "ingest", "--until", "ingest", *PROFILE, "--retries", "0", check=False, prefix=INSIDE
    )
    assert "PartitionTimeLimit" in output and "set cluster.max_minutes" in output and not slurm("squeue", "-h")


@pytest.mark.parametrize(
    ("site", "asked"),
    [
        ({"gpu_type": "fake"}, "TresPerJob=gres:gpu:fake:1"),
        ({"gpu_type": "fake", "gpu_resources": {"gres": "gpu:1"}}, "TresPerNode=gres:gpu:fake:1"),
        ({"gpu_type": "fake-80gb"}, "TresPerNode=gres:gpu:fake-80gb:1"),
    ],
)
def test_gpu_jobs_and_cpu_jobs_each_get_the_site_s_resources(study, site, asked):
    """The fake GPUs run nothing, but these jobs find their results in the store."""
    study.configure(compute={"device": "gpu"}, cluster={"gpu_resources": {"constraint": "cards", "qos": "normal"}})
    study.configure(cluster={"cpu_resources": {"constraint": "cores"}})
    study.configure(cluster=site)
    targets = (
        ["results/metrics.parquet", "-R", "align_tiles"]
        if "gpu_resources" in site
        else ["-R", "train_lora", "--until", "train_lora"]
    )
    study.snakemake(*targets, *PROFILE, prefix=INSIDE)
    on_gpu = {rule for rule, job in requests() if asked in job}
    assert on_gpu == {rule for rule, _ in requests()} & {"train_lora", "generate", "features", "tile_features"} != set()
    for rule, job in requests():
        expected = ("gpu", "cards", "tiles") if rule in on_gpu else ("cpu", "cores", "tiles")
        assert tuple(field(job, name) for name in ("Partition", "Features", "Account")) == expected


def test_a_failed_job_s_cause_is_in_its_log_and_on_the_terminal(study):
    study.configure(compute={"device": "gpu"}, samples=4)
    output = study.snakemake(*PROFILE, "--retries", "0", "--until", "generate", check=False, prefix=INSIDE)
    (log,) = study.results.glob("logs/generate/**/*.log")
    assert "promised a GPU" in log.read_text() and "promised a GPU" in output


def test_an_apostrophe_on_the_command_line_is_refused_at_once(study):
    prompt = 'img2img={prompts: ["a potter\'s tile"]}'
    output = study.snakemake(*PROFILE, "--config", prompt, check=False, prefix=INSIDE)
    assert "--configfile" in output and not requests()
