"""Each test changes a copy of a finished study, and asks `snakemake -n` what would run."""

import os
import shutil

import pytest
from PIL import Image
from studies import POCKET, ROOT, rules

SUMMARIES = {"distances", "aggregate", "figures", "report", "provenance"}
COLLECTION = {"ingest", "collect", "leak_check", "tile_measures", "tile_features", "style_space", "copy_check"}
MEASURING = {"measures", "features", "copy_check"}
LORA_METHODS = {"lora", "lora_shrink", "lora_controlnet", "structured"}
OLD = (1_000_000_000, 1_000_000_000)


def methods(jobs, rule):
    return {job.split("/")[2 if rule == "generate" else 1] for job in jobs if job.startswith(f"{rule}/")}


def assert_lora_and_what_follows(jobs):
    assert methods(jobs, "generate") == methods(jobs, "features") == LORA_METHODS
    assert rules(jobs) >= SUMMARIES | {"train_lora"}
    assert not rules(jobs) & {"align_reference", "controls"}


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
    assert_lora_and_what_follows(jobs)
    assert study.run() == jobs
    changed = {path.stem for path, _ in tiles.items() ^ study.stamps("tiles/*").items()}
    assert changed == {"new {tile} 澳" if change == "added" else "floral-09"}
    assert study.stamps("images/*/base/**/*.png") == base
    assert ("floral-09" in set(study.table("tiles")["id"])) == (change != "removed")


def test_a_training_caption(study):
    study.edit("floral-09", caption="another {caption}")
    jobs = study.planned()
    assert_lora_and_what_follows(jobs)
    assert "align_tiles" not in rules(jobs)


@pytest.mark.parametrize("role", ["reference", "test"])
def test_a_held_out_tile_of_a_new_design(study, painted, role):
    add_tile(study, painted, role)
    own = {job for job in study.planned() if job.split("/")[0] not in SUMMARIES | COLLECTION}
    assert all("new_tile" in job or "held-out" in job for job in own)
    drawing = {"align_reference", "generate", "controls", "measures", "features"}
    assert rules(own) == (drawing if role == "reference" else {"align_tiles"})


def test_a_method_added_and_one_removed(study):
    study.configure(
        methods={"both": {"lora": "azulejo", "shrink": {}, "control": [{"hint": "canny"}]}, "lora_shrink": None}
    )
    jobs = study.planned()
    assert methods(jobs, "generate") == {"both"} and rules(jobs) == SUMMARIES | MEASURING | {"generate"}
    study.run()
    assert "lora_shrink" not in {*study.table("metrics")["method"], *study.table("csci")["method"]}
    assert "lora_shrink" not in (study.results / "report/index.html").read_text()


def test_a_strength(study):
    study.configure(img2img={"strengths": [0.35, 0.5]})
    jobs = study.planned()
    assert all("/k0.5-" in job for job in jobs if job.startswith("generate/"))
    assert rules(jobs) == SUMMARIES | MEASURING | {"generate", "controls"}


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
    own = {job for job in study.planned() if job.split("/")[0] not in SUMMARIES | COLLECTION}
    assert all("scroll-02" in job for job in own) and {"align_reference", "generate"} < rules(own)


def test_local_weights_replaced_by_an_older_file(study):
    shutil.copytree(POCKET / "controlnet", study.path / "mine")
    study.configure(controlnets={"tile": "mine"})
    assert rules(study.planned()) == {"provenance"}
    weights = study.path / "mine/diffusion_pytorch_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-2] + b"\0\0")
    os.utime(weights, OLD)
    assert {job.rsplit("/", 3)[0] for job in study.planned() if job.startswith("generate/")} == {
        "generate/img2img/lora_controlnet"
    }


def test_metric_code(study, tmp_path):
    jobs = study.planned(PYTHONPATH=edited_package(tmp_path, "metrics/fidelity.py", "EDITED = 1\n"))
    assert rules(jobs) == SUMMARIES | {"measures", "tile_measures", "style_space"}


def test_sampler_code(study, tmp_path):
    jobs = study.planned(PYTHONPATH=edited_package(tmp_path, "diffusion/sampler.py", "EDITED = 1\n"))
    assert rules(jobs) == SUMMARIES | MEASURING | {"generate", "controls", "restore", "validate_lora"}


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


def test_pinning_a_finished_lora_retrains_and_redraws_nothing(study, painted):
    study.configure(loras={"azulejo": {"file": "results/lora/azulejo/adapter.safetensors"}})
    add_tile(study, painted, "train")
    assert rules(study.planned()) == SUMMARIES | COLLECTION | {"align_tiles"}
    study.edit("floral-09", role="test")
    assert "was trained on it" in study.snakemake("-n", check=False)
