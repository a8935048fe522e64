"""Slurm's requests and states. Where one node cannot show them, Slurm's commands are scripts."""

import os
import re
import subprocess

import pytest

from azulejo.cluster import watching
from azulejo.cluster.site import Cluster


@pytest.mark.parametrize(
    ("gpu_type", "gres", "asked"),
    [
        ("a100", "", {"gpu": 1, "gpu_model": "a100"}),
        ("a100", "gpu:1", {"gres": "gpu:a100:1"}),
        ("a100", "gpu", {"gres": "gpu:a100:1"}),
        ("", "gpu:2080:2", {"gres": "gpu:2080:2"}),
        ("a100", "lscratch:10", {"gpu": 1, "gpu_model": "a100", "gres": "lscratch:10"}),
        ("a100-80gb", "lscratch:10", {"gres": "lscratch:10", "slurm_extra": "--gpus-per-node=a100-80gb:1"}),
        ("", "gpu:a100-80gb:1", {"slurm_extra": "--gpus-per-node=a100-80gb:1"}),
        ("", "shard:2", {"gres": "shard:2"}),
    ],
)
def test_a_card_is_asked_for_once_and_with_its_type(gpu_type, gres, asked):
    assert Cluster(gpu_type=gpu_type, gpu_resources={"gres": gres}).resources(gpu=True) == {"gpu": 0} | asked


@pytest.fixture
def mock_slurm(tmp_path, monkeypatch):
    """Returns a function that sets the script behind a command."""
    (folder := tmp_path / "slurm").mkdir()
    monkeypatch.setattr(os, "environ", os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"})

    def mock(command, script):
        (folder / command).write_text(f"#!/bin/bash\ncd {folder}\n{script}\n")
        (folder / command).chmod(0o755)
        return folder

    for command in ("squeue", "sacct", "sacctmgr", "sinfo", "scontrol", "sshare", "srun"):
        mock(command, "")
    mock("scancel", 'echo "$@" >>cancelled')
    mock("sbatch", "echo '7;far'")
    return mock


@pytest.mark.parametrize("command", ["squeue", "sacct"])
@pytest.mark.parametrize(
    ("shown", "answer"),
    [
        ("7|RUNNING|None", "RUNNING"),
        ("7|PENDING|QOSMaxJobsPerUserLimit", "PENDING"),
        ("7|CANCELLED by 1000|None", "CANCELLED"),
        ("7|NODE_FAIL|None", "FAILED"),
        ("7|PREEMPTED|None", "FAILED"),
        ("7|A_STATE_OF_A_LATER_SLURM|None", "FAILED"),
        ("7|PENDING|PartitionTimeLimit", "FAILED"),
        ("7|PENDING|launch failed requeued held", "FAILED"),
        ("", "UNKNOWN"),
    ],
)
def test_every_job_gets_a_state_that_the_plugin_acts_on(mock_slurm, tmp_path, command, shown, answer):
    folder = mock_slurm("squeue", f"[[ $* == *--clusters=far* ]] && echo 'CLUSTER: far' && echo '{shown}'")
    watching.watch(tmp_path / "bin", tmp_path)

    def run(*arguments):
        return subprocess.check_output(arguments, env=os.environ, text=True)

    assert run("sbatch", "--parsable", "--job-name", "run", "--clusters", "far") == "7;far\n"
    assert run(command, "--noheader", "--name", "run") == f"7|{answer}\n"
    never_starts = "PENDING" in shown and answer == "FAILED"
    assert (folder / "cancelled").exists() == never_starts == bool(watching.cancellations(tmp_path))


def test_a_run_ends_though_every_job_has_left_the_queue_before_it_is_asked_about(least, mock_slurm):
    """The first job is lost without a trace, and the others are done at once."""
    script = 'echo >>jobs; n=$(wc -l <jobs); ((n > 1)) && (cd "$OLDPWD"; sh -c "${*: -1}" >/dev/null 2>&1); echo $n'
    mock_slurm("sbatch", script.replace("${*: -1}", '$(sed "s/^--wrap=//" <<<"${*: -1}")'))
    mock_slurm("srun", 'cd "$OLDPWD"; while [[ $1 == -* ]]; do shift; done; exec "$@"')
    least.configure(cluster={"account": "tiles", "cpu_partition": "cpu"}, style={"weights": {"color": 2}})
    mock_slurm("sacctmgr", "echo tiles")
    waits = "--slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1 --latency-wait 0"
    output = least.snakemake("results/style_space.json", *f"-e slurm -j1 --retries 1 {waits}".split(), cold=True)
    assert output.count("has been submitted") == 2 and not least.planned("results/style_space.json")


def test_a_new_run_does_not_double_the_jobs_of_one_that_died(least, mock_slurm):
    (least.results / watching.LEDGER).write_text("run|7|\nrun|8|\n")
    mock_slurm("squeue", "echo '7|COMPLETED|None'; echo '8|RUNNING|None'")
    assert re.search("still at work.* scancel 8$", least.refusal(), re.MULTILINE)
    mock_slurm("squeue", "echo '8|COMPLETED|None'")
    assert not least.run()


def test_no_job_asks_for_more_than_the_cap_and_timings_lower_a_request(least):
    def minutes():
        return int(re.search(r"rule train_lora:.*?runtime=(\d+)", least.snakemake("-n"), re.DOTALL)[1])

    least.configure(training={"steps": 1000}, compute={"seconds_per_step": 30})
    by_timings = minutes()
    least.configure(compute={"threads": 2})
    assert by_timings < minutes() / 5
    least.configure(cluster={"max_minutes": 120})
    assert minutes() == 120
