"""A study made by a released commit, with its own code, opens whole."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from safetensors.torch import load_file
from studies import POCKET, ROOT, SMALL, Folder, azulejo, save_small_encoder

from azulejo.files.png import read_png
from azulejo.versions import RELEASED, versioned_code

FORMAT_1, FORMAT_2 = "2ac0d20", "f0451c8"
# A released commit's own planner and steps, in one process to spare each job the import of torch.
RUN_RELEASED = "import sys; from pathlib import Path; from studies import Folder; Folder(Path.cwd()).run(*sys.argv[1:])"
COSTLY = ("lora/**/*.safetensors", "images/**/*.png", "tiles/*")


def test_the_record_of_result_versions_is_up_to_date():
    entries = {name: entry for name, entry in json.loads(RELEASED.read_text()).items() if name.startswith("azulejo.")}
    outdated = [module for module, entry in entries.items() if entry["digest"] != versioned_code(module)]
    assert not outdated, "see `python -m azulejo.versions --help`"


def made_by(commit, top):
    """A small study folder of that commit, not yet run, and a function that runs Python there with its code."""
    archive = subprocess.run(["git", "archive", "--prefix=code/", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {commit}")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=top, check=True)
    study = Folder(top / "study")

    def python(code, *arguments):
        path = os.pathsep.join(str(top / "code" / name) for name in ("src", "tests"))
        command, environment = [sys.executable, "-c", code, *arguments], os.environ | {"PYTHONPATH": path}
        subprocess.run(command, cwd=study.path, env=environment, check=True)

    study.path.mkdir()
    python("from azulejo.cli.main import main; main()", "init", ".")
    save_small_encoder(study.path / "encoder")
    (study.path / "study.yaml").write_text("{}")
    study.configure(**{key: value for key, value in SMALL.items() if key not in ("networks", "double_size_samples")})
    return study, python


def with_everything(commit, top):
    """With every experiment, a pinned space, ratings, and the images of a method that was removed."""
    study, python = made_by(commit, top)
    study.configure(methods={"dropped": {"shrink": {}}}, protocol={"prompts": ["(green:1.4) and white scrolls"]})
    python(RUN_RELEASED)
    shutil.copy(study.results / "style_space.json", study.path)
    (study.path / "answers").mkdir()
    names = [row["id"] for row in study.rows()]
    with (study.path / "answers/ratings.csv").open("w") as file:
        answers = [[rater, names[at], names[at + 1], 1 + at % 5] for rater in "abc" for at in range(len(names) - 1)]
        csv.writer(file).writerows([["rater", "reference", "image", "rating"], *answers])
    study.configure(methods={"dropped": None}, style={"space": "style_space.json"}, user_study={"responses": "answers"})
    python(RUN_RELEASED, "everything")
    return study


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return with_everything(FORMAT_1, tmp_path_factory.mktemp("released"))


@pytest.fixture
def old(released, tmp_path):
    return released.copy(tmp_path / "study")


def as_checkout(study):
    """With the checkout's workflow and config, and the changelog's settings for keeping the old images."""
    for name in ("Snakefile", "workflow/Snakefile"):
        (study.path / name).unlink()
    study.configure(methods={"symmetric_unet": None}, double_size_samples=0, domains={"prompt": None})
    study.configure(text2img={"prompts": ["{domain} tile, {motif} ornament, {symmetry} symmetry"]})


def costly(study):
    found = (path for pattern in COSTLY for path in study.results.glob(pattern) if "dropped" not in path.parts)
    return {path.relative_to(study.results): path.read_bytes() for path in found}


def worked(study):
    logs = "".join(
        path.read_text() for path in study.results.glob("logs/**/*.log") if path.stat().st_mtime > marker(study)
    )
    return re.findall("Trained|Drew|Aligned", logs)


def trainings(study):
    record = json.loads((study.results / "provenance.json").read_text())["jobs"]["train_lora/azulejo-run0"]
    return record["seconds"], record["packages"]


def marker(study):
    """When the folder was upgraded."""
    return (study.path / ".azulejo-installed.json").stat().st_mtime


@pytest.mark.slow
def test_an_upgraded_study_keeps_its_work_and_its_numbers(released, old):
    assert "azulejo upgrade" in old.refusal()
    profile, config = old.path / "profiles/slurm/config.yaml", old.path / "config/config.yaml"
    for path in (profile, config):
        path.write_text(path.read_text() + "# mine\n")
    (old.path / "rules/mine.smk").write_text("# mine\n")
    assert "You had edited profiles/slurm/config.yaml" in azulejo("upgrade", old.path).stdout
    (copy,) = old.path.glob("before-upgrade-*/**/*.*")
    assert all(path.read_text().endswith("# mine\n") for path in (copy, config, old.path / "rules/mine.smk"))
    assert not (old.path / "workflow/scripts/run_job.py").exists()
    stamps = {path: own for path, own in old.stamps("images/**/*.png").items() if "dropped" not in path.parts}
    output = old.snakemake("-c1")
    assert "0 LoRAs train and 0 images are drawn" in output and "from an earlier release" in output and not worked(old)
    assert costly(old) == costly(released) and old.stamps("images/**/*.png") == stamps
    for name in (
        "metrics",
        "csci",
        "experiments/motifs/metrics",
        "experiments/noise/csci",
        "experiments/user_study/raters",
    ):
        ours, theirs = old.table(name), released.table(name)
        # The copy check decides a caution now, and a masked reference's losses count in no measure of fidelity.
        theirs = theirs.drop(columns="cautions", errors="ignore")
        if "ssim" in theirs:
            for table in (ours, theirs):
                table.loc[table["reference"] == "floral-01", ["ssim", "psnr", "delta_e"]] = 0
        pd.testing.assert_frame_equal(ours[theirs.columns], theirs, rtol=1e-4, atol=1e-4)
    state = next(old.results.glob("history/*"))
    mended = "restored/floral-01/photo.png"
    assert (state / mended).read_bytes() == (released.results / mended).read_bytes()
    azulejo("compare", state, "results", "--out", "compared", cwd=old.path)
    assert set(pd.read_csv(old.path / "compared/differences.csv")["verdict"]) == {"same images"}
    report = next(old.results.glob("history/*/report/index.html"))
    assert report.read_bytes() == (released.results / "report/index.html").read_bytes()
    assert not old.planned("everything") and not list(old.results.glob("images/*/dropped"))
    old.configure(methods={"dropped": {"shrink": {}}})
    assert "0 images are drawn" in old.snakemake("-n")


@pytest.mark.slow
def test_a_square_tile_that_the_release_cut_stretched_is_cut_again(tmp_path):
    study, python = made_by(FORMAT_2, tmp_path)
    Image.open(study.path / "data/photos/floral-09.jpg").resize((4000, 3000)).save(study.path / "data/photos/far.jpg")
    study.edit("floral-09", image="photos/far.jpg", symmetry="", corners="3000 2000 3100 2001 3099 2099 3000 2101")
    python(RUN_RELEASED, "--until", "align_tiles")
    assert len(set(Image.open(study.results / "tiles/floral-09.png").size)) == 2
    azulejo("upgrade", study.path)
    study.run("--until", "align_tiles")
    assert len(set(Image.open(study.results / "tiles/floral-09.png").size)) == 1


@pytest.mark.slow
def test_old_results_in_a_checkout_survive_a_first_run_with_other_settings(released, old):
    as_checkout(old)
    old.configure(training={"steps": 4})
    old.run("--until", "train_lora")
    old.configure(training={"steps": 3})
    assert "0 LoRAs train and 0 images are drawn" in old.snakemake("-c1", "everything")
    assert costly(released).items() <= costly(old).items()


@pytest.mark.slow
def test_the_pocket_model_s_new_decoder_costs_no_training(released, old):
    as_checkout(old)
    shutil.copytree(POCKET, old.path / "data/pocket", dirs_exist_ok=True)
    output = old.snakemake("-n")
    assert "0 LoRAs train and 60 images are drawn" in output
    weights = "vae/diffusion_pytorch_model.safetensors"
    before, now = (load_file(folder / weights) for folder in (released.path / "data/pocket", POCKET))
    assert {name.split(".")[0] for name in before if not before[name].equal(now[name])} == {"decoder"}


@pytest.mark.slow
def test_steps_whose_version_was_kept_still_give_the_released_results(released, old):
    """What `versions keep` claims. Raise a version, and its files leave this comparison."""
    shutil.rmtree(old.results)
    as_checkout(old)
    old.configure(protocol={"prompts": ["green and white scrolls"]})
    old.run("--until", "generate")
    ours, theirs = costly(old), costly(released)
    assert len(ours) > 60 and ours.keys() <= theirs.keys()
    for name, content in ours.items():
        if name.parts[0] == "images":
            # Sums in another order round otherwise.
            assert np.abs(read_png(old.results / name).astype(int) - read_png(released.results / name)).max() <= 1
        elif name.suffix == ".safetensors":
            new, earlier = load_file(old.results / name), load_file(released.results / name)
            assert new.keys() == earlier.keys() and all(new[key].equal(earlier[key]) for key in new)
        else:
            assert content.rpartition(b"IDAT")[2] == theirs[name].rpartition(b"IDAT")[2]


@pytest.mark.slow
def test_a_study_of_format_2_keeps_its_work_and_can_take_up_the_symmetric_unet(tmp_path):
    study, tables = with_everything(FORMAT_2, tmp_path), ["metrics", "csci", "experiments/motifs/metrics"]
    tables += ["experiments/noise/csci", "experiments/user_study/raters"]
    before, scores = costly(study), {name: study.table(name) for name in tables}
    restored, made = study.stamps("store/restorations/*/photo.png"), trainings(study)
    assert "azulejo upgrade" in study.refusal()
    azulejo("upgrade", study.path)
    assert "0 LoRAs train and 0 images are drawn" in study.snakemake("-c1") and not worked(study)
    assert costly(study) == before and not study.planned("everything") and trainings(study) == made
    assert list(study.stamps("store/restorations/*/photo.png").values()) == list(restored.values())
    for name, table in scores.items():
        pd.testing.assert_frame_equal(study.table(name), table, check_like=True)
    assert "Images of dropped" in azulejo("clean", study.results).stdout
    assert not [path for path in study.results.glob("images/**/*.png") if path.stat().st_nlink > 1]
    rows, pinned = study.rows(), {"azulejo": {"file": "results/lora/azulejo/adapter.safetensors"}}
    study.edit("floral-09", id="renamed", design="", role="test")
    assert "the pinned LoRA" in study.refusal("--until", "leak_check", "--config", f"loras={pinned}")
    study.write_rows(rows)
    study.configure(networks=SMALL["networks"], methods={"symmetric_unet": {"network": "symmetric"}})
    assert "1 network trains, 0 LoRAs train and 12 images are drawn" in study.snakemake("-c1")
    assert (study.path / "config/laptop.yaml").exists()
    shutil.copytree(POCKET / "controlnet", study.path / "data/pocket/controlnet", dirs_exist_ok=True)
    assert "So: 0 LoRAs train and 12 images are drawn" in study.snakemake("-n")
