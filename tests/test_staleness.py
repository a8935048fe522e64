"""Each test changes a copy of a finished study, and asks `snakemake -n` what would run."""

import os
import re
import shutil

import pytest
from PIL import Image
from studies import POCKET, ROOT, jobs_in, rules

SUMMARIES = {"distances", "aggregate", "figures", "plates", "report", "provenance"}
COLLECTION = {"ingest", "collect", "leak_check", "tile_measures", "tile_features", "style_space", "copy_check"}
MEASURING = {"measures", "features", "copy_check"}
OLD = (1_000_000_000, 1_000_000_000)


def assert_lora_and_what_follows(jobs, network):
    drawing = {job.split("/")[2] for job in jobs if job.startswith("generate/")}
    assert drawing == ({"lora-azulejo", "network-symmetric"} if network else {"lora-azulejo"})
    assert ("train_network" in rules(jobs)) == network
    assert rules(jobs) >= SUMMARIES | MEASURING | {"train_lora"}
    assert not rules(jobs) & {"align_reference", "controls"}


def embedded(study):
    """How many pictures went through the encoder in the last run of each job."""
    logs = "".join(path.read_text() for path in study.results.glob("logs/features/**/*.log"))
    return sum(map(int, re.findall(r"Worked out (\d+)", logs)))


def add_tile(study, painted, role):
    Image.fromarray(painted("scroll", "antidiag", seed=9)).save(study.path / "data/photos/new.png")
    study.write_rows(
        [*study.rows(), {"id": "new {tile} 澳", "image": "photos/new.png", "corners": "whole", "role": role}]
    )


def edited_package(tmp_path, module, addition):
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "src/azulejo" / module).open("a") as file:
        file.write(addition)
    return str(tmp_path / "src")


@pytest.mark.parametrize("change", ["added", "removed", "re-cornered"])
def test_training_tiles(study, painted, change):
    if change == "added":
        add_tile(study, painted, "train")
    elif change == "removed":
        study.write_rows([row for row in study.rows() if row["id"] != "floral-09"])
    else:
        study.edit("floral-09", corners="60 30 330 30 330 300 60 300")
    jobs, tiles, base = study.planned(), study.stamps("tiles/*"), study.stamps("images/*/base/**/*.png")
    assert_lora_and_what_follows(jobs, network=True)
    assert study.run() == jobs
    changed = {path.stem for path, _ in tiles.items() ^ study.stamps("tiles/*").items()}
    assert changed == {"new {tile} 澳" if change == "added" else "floral-09"}
    assert study.stamps("images/*/base/**/*.png") == base
    assert embedded(study) == study.table("metrics").query("lora != ''")["picture"].nunique()
    assert ("floral-09" in set(study.table("tiles")["id"])) == (change != "removed")


def test_a_training_caption(study):
    study.edit("floral-09", caption="another {caption}")
    jobs = study.planned()
    assert_lora_and_what_follows(jobs, network=False)
    assert "align_tiles" not in rules(jobs)


@pytest.mark.parametrize("role", ["reference", "test"])
def test_a_held_out_tile_of_a_new_design(study, painted, role):
    add_tile(study, painted, role)
    output = study.snakemake("-n")
    own = {job for job in jobs_in(output) if job.split("/")[0] not in SUMMARIES | COLLECTION}
    assert not [job for job in own if (study.results / f"jobs/{job}.json").exists() and "held-out" not in job]
    assert f"{36 * (role == 'reference')} images are drawn; 72 are kept" in output
    drawing = {"align_reference", "generate", "controls", "measures", "features"}
    assert rules(own) == (drawing if role == "reference" else {"align_tiles"})


def test_a_method_added_and_one_removed(study):
    study.configure(
        methods={"both": {"lora": "azulejo", "shrink": {}, "control": [{"hint": "canny"}]}, "lora_shrink": None}
    )
    jobs = study.planned()
    assert rules(jobs) == SUMMARIES | MEASURING | {"generate"}
    assert study.methods_drawn() == {"both"} and embedded(study) == 12
    assert "lora_shrink" not in {*study.table("metrics")["method"], *study.table("csci")["method"]}
    assert "lora_shrink" not in (study.results / "report/index.html").read_text()


def test_a_strength(study):
    study.configure(img2img={"strengths": [0.35, 0.5]})
    finished = {
        path.relative_to(study.results / "jobs").as_posix() for path in study.results.glob("jobs/generate/**/*.json")
    }
    output = study.snakemake("-n")
    assert "36 images are drawn; 72 are kept" in output and not finished & {f"{job}.json" for job in jobs_in(output)}
    assert rules(jobs_in(output)) == SUMMARIES | MEASURING | {"generate", "controls"}


def test_more_samples(study):
    before, count = study.stamps("images/**/*.png"), len(study.table("metrics").query("method == 'lora'"))
    study.configure(samples=4)
    assert rules(study.run()) == SUMMARIES | MEASURING | {"generate", "controls"}
    assert before.items() < study.stamps("images/**/*.png").items()
    assert len(study.table("metrics").query("method == 'lora'")) == count * 4 // 3


def test_style_weights_there_and_back(study):
    before = study.table("csci")
    for weight in (2, 1):
        study.configure(style={"weights": {"color": weight}})
        assert rules(study.planned()) == SUMMARIES | {"style_space"}
        study.run()
        assert study.table("csci").equals(before) == (weight == 1)


def test_a_table_asked_for_by_name_is_renewed_and_what_follows_it_withdrawn(study):
    before = study.table("metrics")
    study.configure(style={"weights": {"color": 2}})
    assert rules(study.run("results/metrics.parquet")) == {"style_space", "distances"}
    assert not study.table("metrics")["style_dist"].equals(before["style_dist"])
    assert not (study.results / "csci.csv").exists()


def test_a_photo_replaced_by_an_older_file(study):
    photo = study.path / "data/photos/scroll-02.jpg"
    os.utime(photo, OLD)
    assert not study.planned()
    Image.open(photo).save(photo, quality=60)
    os.utime(photo, OLD)
    others = study.stamps("images/*/*/floral-01/**/*.png")
    assert "lora" in study.methods_drawn() and study.stamps("images/*/*/floral-01/**/*.png") == others


def test_local_weights_replaced_by_an_older_file(study):
    shutil.copytree(POCKET / "controlnet", study.path / "mine")
    study.configure(controlnets={"tile": "mine"})
    assert rules(study.planned()) == {"provenance"}
    weights = study.path / "mine/diffusion_pytorch_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-2] + b"\0\0")
    os.utime(weights, OLD)
    assert "6 images are drawn; 66 are kept" in study.snakemake("-n")


def test_how_work_is_shared_out_reruns_nothing(study):
    study.configure(compute={"job_minutes": 0.01, "seconds_per_step": 5, "device": "auto"})
    assert rules(study.planned()) == {"provenance"}


def test_metric_code(study, tmp_path):
    jobs = study.planned(PYTHONPATH=edited_package(tmp_path, "metrics/fidelity.py", "EDITED = 1\n"))
    assert rules(jobs) == SUMMARIES | {"measures", "tile_measures", "style_space", "loss_curves"}


def test_sampler_code(study, tmp_path):
    jobs = study.planned(PYTHONPATH=edited_package(tmp_path, "diffusion/sampler.py", "EDITED = 1\n"))
    assert rules(jobs) == SUMMARIES | MEASURING | {"generate", "controls", "restore", "validate_lora", "loss_curves"}


def test_structure_code_redraws_only_its_own_method_and_plumbing_nothing(study, tmp_path):
    source = edited_package(tmp_path, "progress.py", "EDITED = 1\n")
    for module in ("files/paths.py", "files/store.py", "compute.py"):
        with open(f"{source}/azulejo/{module}", "a") as file:
            file.write("EDITED = 1\n")
    assert not study.planned(PYTHONPATH=source)
    with open(f"{source}/azulejo/diffusion/projection.py", "a") as file:
        file.write("EDITED = 1\n")
    assert "So: 0 LoRAs train and 12 images are drawn; 60 are kept" in study.snakemake("-n", PYTHONPATH=source)


def test_a_copied_folder_with_comments_and_touched_files_has_nothing_to_do(study, tmp_path):
    study.write_rows(study.rows()[::-1])
    for path in [*(study.path / "data").rglob("*"), *study.results.glob("jobs/align*/*")]:
        path.touch()
    source = edited_package(tmp_path, "files/png.py", '# A comment.\n"""And a docstring."""\n')
    worded = tmp_path / "src/azulejo/diffusion/models.py"
    worded.write_text(worded.read_text().replace("holds no weights", "has no weights"))
    assert "Nothing to be done" in study.snakemake("-n", PYTHONPATH=source)


def test_a_credit_and_a_note(study):
    study.edit("floral-01", credit="Someone else", note="seen in Évora")
    assert rules(study.planned()) == SUMMARIES | {"ingest", "collect", "style_space"}


def test_a_deleted_image_is_made_again_and_no_other(study):
    before = study.stamps("images/*/lora/**/*.png")
    lost = min(before)
    content = lost.read_bytes()
    lost.unlink()
    jobs = study.planned()
    assert len([job for job in jobs if job.startswith("generate/")]) == 1
    assert study.run() == jobs
    assert {path for path, _ in study.stamps("images/*/lora/**/*.png").items() - before.items()} == {lost}
    assert lost.read_bytes() == content


def test_pinning_a_finished_lora_and_network_retrains_and_redraws_nothing(study, painted):
    study.configure(loras={"azulejo": {"file": "results/lora/azulejo/adapter.safetensors"}})
    study.configure(networks={"symmetric": {"file": "results/networks/symmetric/network.safetensors"}})
    add_tile(study, painted, "train")
    assert rules(study.planned()) == SUMMARIES | COLLECTION | {"align_tiles", "loss_curves"}
    study.edit("floral-09", role="test")
    assert "was trained on it" in study.snakemake("-n", check=False)
