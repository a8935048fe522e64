"""Small studies for tests: built in a folder, and run through Snakemake."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import warm
import yaml
from snakemake.utils import update_config

from azulejo.files.tables import read_parquet

ROOT = Path(__file__).resolve().parent.parent
POCKET = ROOT / "data/pocket"
SYMMETRIC = ROOT / "data/symmetric_unet"
SHARED = ROOT.parent / "shared"
BIN = Path(sys.executable).parent
SMALL = {
    "results": "results",
    "annotations": "data/annotations.csv",
    "backbone": {"size": 64},
    "encoder": "encoder",
    "compute": {"device": "cpu"},
    "training": {"steps": 3, "tiles_per_step": 2, "learning_rate": 0.05},
    "networks": {"symmetric": {"training": {"steps": 4, "tiles_per_step": 3}, "sampling": {"steps": 4}}},
    "references": "marked",
    "double_size_samples": 0,
    "samples": 3,
    "sampling": {"steps": 4},
    "noise": {"strengths": [0.35, 0.75]},
    "protocol": {"prompts": ["green and white scrolls"]},
    "motifs": {"designs_per_motif": 1},
}
# The least that still goes through every rule of the main chain.
LEAST = {
    "methods": {"lora_shrink": None, "lora_controlnet": None, "structured": None, "symmetric_unet": None, "base": None},
    "text2img": {"prompts": []},
    "controls": [],
}


def save_small_encoder(folder):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=56, patch_size=14)
    Dinov2Model(config).save_pretrained(folder)
    preprocessing = '{"crop_size": {"height": 56}, "image_mean": [0.5, 0.5, 0.5], "image_std": [0.2, 0.2, 0.2]}'
    (folder / "preprocessor_config.json").write_text(preprocessing)


class Folder:
    """A study's working directory. The workflow and the pocket model are the checkout's."""

    def __init__(self, path):
        self.path = path
        self.results = path / "results"
        self.sheet = path / "data/annotations.csv"

    @classmethod
    def new(cls, path, *changes):
        shutil.copytree(ROOT / "data", path / "data", ignore=shutil.ignore_patterns("pocket", "symmetric_unet"))
        save_small_encoder(path / "encoder")
        (path / "study.yaml").write_text("{}")
        folder = cls(path)
        for change in (SMALL, *changes):
            folder.configure(**change)
        return folder

    def copy(self, path):
        """As `scp -r` would: new timestamps, and none of Snakemake's metadata."""
        shutil.copytree(self.path, path, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns(".snakemake"))
        return Folder(path)

    def configure(self, **changes):
        config = yaml.safe_load((self.path / "study.yaml").read_text())
        update_config(config, changes)
        (self.path / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def rows(self):
        with self.sheet.open(newline="") as file:
            return list(csv.DictReader(file))

    def write_rows(self, rows):
        with self.sheet.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
            writer.writeheader()
            writer.writerows(rows)

    def edit(self, name, /, **cells):
        self.write_rows([row | cells if row["id"] == name else row for row in self.rows()])

    def keep(self, *names):
        self.write_rows([row | {"mask": ""} for row in self.rows() if row["id"] in names])

    def table(self, name):
        return read_parquet(self.results / f"{name}.parquet")

    def stamps(self, pattern):
        """Changes whenever a file is written again, even with the same bytes."""
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in self.results.glob(pattern)}

    def methods_drawn(self, *arguments):
        """Run it, and return the methods and controls that got a new image."""
        before = self.stamps("images/**/*.png")
        self.run(*arguments)
        new = self.stamps("images/**/*.png").items() - before.items()
        return {path.relative_to(self.results).parts[2] for path, _ in new}

    def run(self, *arguments, prepare=None):
        """The labels of the jobs that ran."""
        return jobs_in(self.snakemake(*arguments, "-c1", prepare=prepare))

    def planned(self, *arguments, **environment):
        return jobs_in(self.snakemake(*arguments, "-n", **environment))

    def refusal(self, *arguments, prepare=None):
        """The output of a run that fails, with no traceback of ours."""
        output = self.snakemake(*arguments, "-c1", check=False, prepare=prepare)
        assert "Traceback" not in output
        return output

    def command(self, *arguments):
        snakefile = () if (self.path / "Snakefile").exists() else ("-s", ROOT / "Snakefile")
        return [BIN / "snakemake", *snakefile, *arguments, "--configfile", "study.yaml"]

    def snakemake(self, *arguments, check=True, cold=False, prefix=(), prepare=None, **changes):
        """Its output. It starts from nothing if `cold`, or with a `prefix` or a changed environment."""
        command = list(map(str, self.command(*arguments)))
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"} | changes
        if cold or prefix or changes:
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            done = subprocess.run([*prefix, *command], cwd=self.path, env=environment, **options)
            status, output = done.returncode, done.stdout
        else:
            status, output = warm.snakemake(command[1:], self.path, environment, prepare)
        assert (status == 0) == check, output[-4000:]
        return output


def jobs_in(output):
    """The labels of the jobs that Snakemake lists, as rule/name."""
    return set(re.findall(r"^\s+output: .*?/jobs/(\S+?)\.json", output, re.MULTILINE))


def rules(jobs):
    return {job.split("/")[0] for job in jobs}


def initialised(path, *changes):
    """A folder from `azulejo init`, with its own Snakefile and two tiles."""
    azulejo("init", path)
    save_small_encoder(path / "encoder")
    (path / "study.yaml").write_text("{}")
    folder = Folder(path)
    for change in (SMALL, LEAST, *changes):
        folder.configure(**change)
    folder.keep("scroll-02", "floral-09")
    return folder


def azulejo(*arguments, check=True, cwd=None):
    done = subprocess.run([BIN / "azulejo", *map(str, arguments)], capture_output=True, text=True, cwd=cwd)
    assert (done.returncode == 0) == check, done.stderr
    assert "Traceback" not in done.stderr
    return done
