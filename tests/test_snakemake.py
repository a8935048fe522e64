"""What Snakemake's users expect of any workflow."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from studies import ROOT, initialised, jobs_in, rules

DOCUMENTED = {
    "tiles/floral-09.png": "align_tiles",
    "tiles/scroll-02.png": "align_reference",
    "annotations.parquet": "ingest",
    "lora/azulejo/adapter.kohya.safetensors": "train_lora",
    "lora/azulejo/loss.png": "loss_curves",
    "restored/floral-01/photo.png": "restore",
    "comparisons.csv": "aggregate",
    "figures/ranking.pdf": "figures",
    "figures/plate_img2img.pdf": "plates",
    "report/tables/csci.tex": "report",
    "experiments/noise/curves.pdf": "experiment",
    "experiments/user_study/rate.html": "rating_page",
    "provenance.json": "provenance",
}


@pytest.mark.parametrize(("name", "maker"), DOCUMENTED.items())
def test_any_documented_file_is_a_target(study, name, maker):
    shutil.rmtree(study.results)
    assert maker in rules(study.planned(f"results/{name}"))


def test_an_image_is_a_target_that_is_renewed_when_stale_and_only_then(least):
    image = least.results / least.table("metrics")["image"][0]
    target, before = str(image.relative_to(least.path)), image.read_bytes()
    assert not least.run(target) and image.read_bytes() == before
    assert "Nothing to be done" in least.snakemake("-n", target)
    least.configure(sampling={"guidance": 2})
    assert rules(least.run(target)) == {"generate"} and image.read_bytes() != before


def test_a_photo_with_braces_in_its_name_is_no_wildcard(least):
    (least.path / "data/photos/floral-09.jpg").rename(least.path / "data/photos/{9F} a.jpg")
    least.edit("floral-09", image="photos/{9F} a.jpg", corners="60 30 330 30 330 300 60 300")
    assert rules(least.run("results/tiles/floral-09.png")) == {"align_tiles"}


def test_forcing_a_rule_reruns_what_follows_beside_other_pending_work(least):
    least.configure(style={"weights": {"color": 2}})
    jobs = rules(least.planned("-R", "train_lora"))
    assert {"train_lora", "generate", "features", "style_space", "report"} < jobs and "align_tiles" not in jobs


@pytest.mark.parametrize("flags", ["--touch -c1", "-tc1", "--executor touch -c1"])
def test_touch_accepts_the_results_as_they_are(least, flags):
    before = {path: path.read_bytes() for path in least.results.glob("*.csv")}
    least.configure(training={"steps": 9})
    least.snakemake(*flags.split())
    assert "Nothing to be done" in least.snakemake("-n") and not (least.results / "history").exists()
    assert json.loads((least.results / "provenance.json").read_text())["jobs"]["train_lora/azulejo-run0"]["touched"]
    assert before and all(path.read_bytes() == content for path, content in before.items())
    least.configure(style={"weights": {"color": 2}})
    assert not rules(least.run()) & {"train_lora", "generate"}
    assert json.loads((least.results / "provenance.json").read_text())["jobs"]["train_lora/azulejo-run0"]["touched"]


@pytest.mark.parametrize("flags", ["-nc1", "--dry-r", "--executor dryrun -c1"])
def test_a_dry_run_in_any_spelling_says_why_and_moves_nothing(least, flags):
    least.configure(samples=4)
    assert "Why: samples changed" in least.snakemake(*flags.split()) and not (least.results / "history").exists()


def test_files_that_are_dated_in_the_future_fail_nothing_and_pass_on_no_date(tmp_path):
    study, ahead = initialised(tmp_path / "study"), (time.time() + 8 * 3600,) * 2
    for renewed in ("data", "workflow", "results"):
        for path in (study.path / renewed).rglob("*"):
            os.utime(path, ahead)
        study.run()
        assert not study.planned()
    study.configure(samples=4)
    study.run()
    assert max(path.stat().st_mtime for path in study.results.glob("jobs/**/*.json")) <= time.time()


def test_touch_takes_no_table_for_one_of_other_images(least):
    least.configure(controls=["copy"], compute={"job_minutes": 0.001})
    shutil.rmtree(least.results / "jobs/features")
    least.run("--until", "distances")
    images = set(least.table("metrics")["image"])
    assert len(list(least.results.glob("jobs/measures/study/*"))) > 1
    # Another encoder frees the images to be shared out anew.
    (least.path / "encoder/config.json").write_text((least.path / "encoder/config.json").read_text() + " ")
    least.configure(compute={"job_minutes": 30})
    least.snakemake("--touch", "-c1")
    least.run("--until", "distances")
    assert set(least.table("metrics")["image"]) == images


def test_touching_files_by_hand_accepts_nothing(least):
    least.configure(training={"steps": 9})
    stale = least.planned()
    for path in least.results.rglob("*"):
        path.touch()
    assert least.planned() == stale and "train_lora" in rules(stale)


def test_the_summary_and_the_list_of_changes(least):
    least.run("-R", "train_lora")
    least.configure(training={"steps": 9}, compute={"batch_size": 2})
    changed = least.snakemake("--list-input-changes")
    assert "lora/azulejo/adapter.safetensors" in changed and "tile_features" not in changed
    plans = dict(re.findall(r"^results/(\S+)\t.*\t(.+)$", least.snakemake("--summary"), re.MULTILINE))
    assert (plans["metrics.parquet"], plans["tiles.parquet"]) == ("update pending", "no update")


def test_a_change_of_machine_reruns_only_the_provenance(least):
    least.run("--forceall")
    least.configure(compute={"batch_size": 2, "threads": 2}, cluster={"account": "tiles"})
    assert least.planned() == {"provenance/study"}


def test_the_rule_graph_is_the_chain(least):
    graph = least.snakemake("--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[start], names[end]) for start, end in re.findall(r"(\d+) -> (\d+)", graph)}
    chain = ["align_tiles", "train_lora", "generate", "features", "distances", "aggregate", "figures", "report"]
    assert set(zip(chain, chain[1:], strict=False)) < edges


def test_deleting_all_output_takes_adapters_and_images_too_but_not_the_store(least):
    least.snakemake("--delete-all-output", "-c1")
    assert not [
        path for folder in ("lora", "images", "tiles", "report") for path in least.results.glob(f"{folder}/**/*.png")
    ]
    assert not list(least.results.glob("lora/**/*.safetensors"))
    least.run()
    assert "Drew" not in next(least.results.glob("logs/generate/**/*.log")).read_text()


def test_two_experiments_and_the_default_target_make_one_report(least):
    output = least.snakemake("-n", "all", "user_study", "noise")
    sections = re.search(r"rule report:\n\s+input: (.*)", output)[1]
    assert {"experiment/noise", "rating_page/study"} < jobs_in(output)
    assert "jobs/experiment/noise.json" in sections and "jobs/rating_page/study.json" in sections


def test_snakemake_is_asked_only_what_kind_of_run_this_is():
    files = [ROOT / "Snakefile", *ROOT.glob("rules/*"), *ROOT.glob("workflow/**/*.py"), *ROOT.glob("src/**/*.py")]
    text = "\n".join(path.read_text() for path in files)
    assert set(re.findall(r"from (snakemake\S*) import (.+)", text)) == {("snakemake.utils", "update_config")}
    asked = {
        "current_basedir",
        "configfiles",
        "executor_plugin",
        "dryrun",
        "touch",
        "local_exec",
        "deployment_settings",
    }
    assert set(re.findall(r"(?:(?<![\w./])|self\.)workflow\.(\w+)", text)) == asked


def test_planning_imports_no_slow_library(least):
    slow = "{'torch', 'diffusers', 'transformers', 'matplotlib', 'scipy.stats'}"
    report = f"atexit.register(lambda: print('slow:', {slow} & sys.modules.keys()))"
    code = f"import atexit, sys, snakemake.cli; {report}; snakemake.cli.main()"
    least.configure(samples=4)
    assert "slow: set()" in subprocess.check_output(
        [sys.executable, "-c", code, *least.command("-n")[1:]], cwd=least.path, text=True
    )


def test_the_plan_branches_on_no_rule_s_name():
    rules = re.findall(
        r"^rule (\w+):\n(?:    .*\n)*?    script:", "".join(map(Path.read_text, ROOT.glob("rules/*"))), re.MULTILINE
    )
    text = "".join(map(Path.read_text, ROOT.glob("src/azulejo/study/*.py")))
    # These two are also roles, in which a job needs others.
    assert len(rules) > 25 and {rule for rule in rules if f'"{rule}"' in text} == {"measures", "features"}
