import json
import re
import shutil

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from safetensors.torch import load_file, save_file
from studies import LEAST, Folder, jobs_in

from azulejo.files.png import read_png, stored_settings

METHODS = ["base", "lora", "lora_shrink", "lora_controlnet", "structured", "symmetric_unet"]


def test_snakemake_does_what_it_planned_and_then_has_nothing_to_do(tmp_path):
    study = Folder.new(tmp_path / "study", LEAST)
    study.keep("scroll-02", "floral-09")
    twin, inputs = (
        study.copy(tmp_path / "twin"),
        {path: path.read_bytes() for path in (study.path / "data").rglob("*.*")},
    )
    planned, output = study.planned(), study.snakemake("-c2", cold=True)
    assert jobs_in(output) == planned and f"Report: {study.results / 'report/index.html'}" in output
    assert "Nothing to be done" in study.snakemake("-n")
    assert all(path.read_bytes() == content for path, content in inputs.items())
    assert "the style space has 2 designs" in (study.results / "report/index.html").read_text()
    study.snakemake("--report", "snakemake.html")
    assert "figure3_csci" in (study.path / "snakemake.html").read_text()
    twin.run()
    assert twin.table("metrics").equals(study.table("metrics"))


def test_methods_share_seeds_and_no_two_give_the_same_image(finished):
    images = finished.table("metrics").query("method in @METHODS")
    seeds = images.groupby(["task", "reference", "seed"])["method"].agg(list)
    assert len(seeds) == 2 * 2 * 3 and all(methods == METHODS for methods in seeds)
    assert images["picture"].is_unique and images["valid"].all()
    assert (images["ssim"].isna() == (images["task"] == "text2img")).all()
    assert ((images["shrunk_steps"] > 0) == (images["method"] == "lora_shrink")).all()
    assert all(
        stored_settings(finished.results / image)["seed"] == seed
        for image, seed in zip(images["image"], images["seed"], strict=True)
    )


def test_the_controls_score_what_no_real_work_scores(finished):
    csci, images = finished.table("csci"), finished.table("metrics")
    assert {"autoencoded", "real_tiles", "other_domain"} < set(csci["method"])
    assert list(csci.query("method == 'copy'")["csci"]) == pytest.approx([1, 1])
    assert csci.query("method == 'copy'")["cautions"].str.contains("copy").all()
    assert np.allclose(images.query("method == 'mirrored'")["sym"], 1)


def test_a_sign_keeps_its_proportions(finished):
    width, height = Image.open(finished.results / "tiles/sign-08.png").size
    assert width / height == pytest.approx(1.5, rel=0.05)


def test_results_say_what_made_them(finished):
    record = json.loads((finished.results / "provenance.json").read_text())
    training = record["jobs"]["train_lora/azulejo-run0"]
    assert record["config"]["training"]["steps"] == 3 and len(record["photos"]["floral-01"]) == 64
    assert training["device"] == "cpu" and {"torch", "azulejo"} < training["packages"].keys()
    assert {"data/pocket", "encoder"} < record["models"].keys() and record["code"]["generate"]
    assert pq.read_schema(finished.results / "csci.parquet").metadata[b"azulejo_format"] == b"1"
    assert finished.table("csci")[["backbone", "encoder", "space"]].drop_duplicates().to_numpy().tolist() == [
        ["pocket", "encoder", record["style_space"]]
    ]


def test_a_held_out_design_is_never_trained_on(study):
    study.edit("floral-09", design="FLORAL-01")
    study.configure(**LEAST)
    study.run()
    assert study.table("tiles").set_index("id")["role"]["floral-09"] == "test"
    assert b"floral-09" not in (study.results / "lora/azulejo/adapter.safetensors").read_bytes()


def test_a_row_without_corners_is_found_or_set_aside(study):
    Image.new("RGB", (400, 300), "grey").save(study.path / "data/sky.jpg")
    labelled = study.table("tiles").set_index("id")["corners"]["floral-09"]
    study.edit("floral-09", corners="")
    study.write_rows([*study.rows(), {"image": "sky.jpg"}])
    study.configure(**LEAST)
    study.run()
    tiles = study.table("tiles").set_index("id")
    assert np.array(tiles["corners"]["floral-09"].split(), float) == pytest.approx(
        np.array(labelled.split(), float), abs=4
    )
    assert (
        tiles["role"]["sky"] == "review"
        and b"sky" not in (study.results / "lora/azulejo/adapter.safetensors").read_bytes()[:3000]
    )
    page = (study.results / "report/index.html").read_text()
    assert "set aside for review and take no part: sky" in page and f"· {len(tiles) - 1} tiles ·" in page


def test_an_outside_lora_gets_its_trigger_and_a_warning(study):
    save_file(load_file(study.results / "lora/azulejo/adapter.kohya.safetensors"), study.path / "outside.safetensors")
    before = set(study.table("metrics")["picture"])
    study.configure(**LEAST, loras={"azulejo": {"file": "outside.safetensors", "trigger": "green and yellow"}})
    assert not [job for job in study.run() if job.startswith("train_lora")]
    assert not before & set(study.table("metrics")["picture"])
    assert "cannot know what was held out" in (study.results / "report/index.html").read_text()


def test_a_pinned_space_keeps_scores_when_tiles_change(study):
    shutil.copy(study.results / "style_space.json", study.path)
    before = study.table("metrics")
    study.configure(style={"space": "style_space.json"})
    study.write_rows([row for row in study.rows() if row["domain"] != "mosaic"])
    study.run()
    assert study.table("metrics")[["style_dist", "space"]].equals(before[["style_dist", "space"]])


def test_training_runs_and_held_out_references_widen_the_design(study):
    study.configure(**LEAST, training_runs=2, references="held_out")
    study.write_rows(study.rows()[:27])
    study.run()
    images, summary = study.table("metrics"), study.table("summary")
    assert images.groupby(["reference", "run"]).size().to_list() == [3] * 16 and images["picture"].is_unique
    pooled = summary.query("reference == '' and measure == 'csci'").iloc[0]
    assert pooled["low"] < pooled["mean"] < pooled["high"]


def test_a_held_out_design_in_other_colours_is_listed_beside_its_copy(least):
    Image.fromarray(255 - np.array(Image.open(least.path / "data/photos/scroll-02.jpg"))).save(
        least.path / "data/red.png"
    )
    least.write_rows([*least.rows(), {"image": "red.png", "corners": "64 33 344 26 340 307 66 303"}])
    least.run()
    message = "tile 'red' is a near match of held-out tile 'scroll-02', colours aside"
    assert message in (least.results / "logs/leak_check.log").read_text()
    assert message.replace("'", "&#39;") in (least.results / "report/index.html").read_text()


def test_a_masked_reference_is_not_scored_against_its_damage(finished):
    row = finished.table("metrics").query("task == 'img2img' and reference == 'floral-01'").iloc[0]
    image, tile, mask = (
        read_png(finished.results / name)
        for name in (row["image"], "tiles/floral-01.png", "restored/floral-01/mask.png")
    )
    errors = np.square(image.astype(float) - tile)
    whole, intact = (
        10 * np.log10(255**2 / own.mean())
        for own in (errors, errors[cv2.resize(mask, (64, 64), interpolation=cv2.INTER_AREA)[..., 0] == 0])
    )
    assert abs(row["psnr"] - intact) < abs(row["psnr"] - whole) / 3


def test_the_report_says_what_limits_it_and_calls_no_synthetic_tile_real(finished):
    page = (finished.results / "report/index.html").read_text()
    assert "The backbone is a toy" in page and "All 44 tiles are synthetic" in page and "too few references" in page
    assert set(re.findall(r"[^.>]*\breal tiles?\b", page)) == {" They say nothing about real tiles"}
    assert set(finished.table("csci")["caveats"]) == {"toy backbone, synthetic tiles"}
    priors = finished.table("claims").query("claim == 'Priors give structure'")
    assert set(priors["verdict"]) == {"true by construction"} and priors["p_holm"].isna().all()


def test_a_tile_laid_in_quarter_turns_is_judged_by_that_seam(finished):
    real = finished.table("real_values").set_index("reference")
    assert real["seam_laid"]["floral-01"] == real["seam_mse"]["floral-01"]
    assert real["seam_laid"]["scroll-02"] < real["seam_mse"]["scroll-02"] / 2


def test_deep_shrink_is_also_tested_at_twice_the_size_and_those_images_are_in_no_other_score(study):
    before = {name: study.table(name) for name in ("metrics", "csci", "copies")}
    study.configure(double_size_samples=3)
    assert "12 images are drawn" in study.snakemake("-c1")
    assert all(study.table(name).equals(table) for name, table in before.items())
    doubled, claims = study.table("double_size"), study.table("claims")
    assert set(doubled["method"]) == {"lora", "lora_shrink"}
    assert {read_png(study.results / image).shape for image in doubled["image"]} == {(128, 128, 3)}
    assert set(claims["size"]) == {64, 128}
    assert set(claims.query("size == 128")["claim"]) == {"Deep Shrink gives structure"}
    means = doubled.query("reference == 'floral-01'").groupby("method")["sym"].mean()
    tested = claims.query("size == 128 and reference == 'floral-01' and measure == 'sym'")
    assert tested["difference"].item() == pytest.approx(means["lora_shrink"] - means["lora"])
    assert re.search("At 64 px it .* At 128 px it ", (study.results / "report/index.html").read_text())
