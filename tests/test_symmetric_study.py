"""The symmetric UNet as a method of a study."""

import json
import shutil

import numpy as np
import pytest
from studies import LEAST, Folder, azulejo, jobs_in, rules

from azulejo.diffusion.lora.header import training_record
from azulejo.files.png import read_png

pytestmark = pytest.mark.xdist_group("symmetric")
NETWORK = "networks/symmetric/network.safetensors"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """Beside a LoRA. Of each role there is a tile that the network cannot serve."""
    methods = {"methods": {"symmetric_unet": {"network": "symmetric"}}}
    folder = Folder.new(tmp_path_factory.mktemp("symmetric") / "study", LEAST, methods)
    folder.keep("scroll-02", "figure-05", "floral-09", "floral-11", "sign-26", "floral-42")
    folder.edit("figure-05", role="reference")
    return folder, folder.snakemake("-c1")


@pytest.fixture
def study(first_run, tmp_path):
    return first_run[0].copy(tmp_path / "study")


def test_what_it_cannot_serve_is_named_and_is_no_failure(first_run):
    study, output = first_run
    images, page = study.table("metrics"), (study.results / "report/index.html").read_text()
    drawn = images.groupby("method")["reference"].agg(set)
    assert drawn["symmetric_unet"] == {"scroll-02"} and drawn["lora"] == {"scroll-02", "figure-05"}
    assert images["valid"].all() and (images.query("method == 'symmetric_unet'")["sym"] == 1).all()
    assert training_record(study.results / NETWORK)["tiles"] == ["floral-09", "floral-11"]
    assert "draws nothing for 'figure-05', which has no symmetry" in output and "left out 1" in output
    assert "figure-05 has no symmetry" in page and "sign-26 is not square" in page
    compared = study.table("comparisons").query("measure == 'sym'")
    assert set(compared["verdict"]) == {"true by construction"}


def test_it_has_checkpoints_a_validation_curve_and_a_place_in_the_methods_paragraph(first_run):
    study, _ = first_run
    checked = json.loads((study.results / "jobs/validate_lora/symmetric.json").read_text())["data"]
    assert (checked["tiles"], checked["steps"], len(set(checked["losses"]))) == (["floral-42"], [0, 1, 2, 3, 4], 5)
    page = (study.results / "report/index.html").read_text()
    assert "networks/symmetric/strip.png" in page and (study.results / "networks/symmetric/loss.png").exists()
    assert "fine-tuned on 2 tiles for 4 steps of 3" in page


def test_only_what_it_learns_from_trains_it_again_and_going_back_is_free(study):
    before = (study.results / NETWORK).read_bytes()
    study.edit("floral-09", caption="other words")
    assert "train_network" not in rules(study.planned())
    study.edit("floral-09", motif="bird")
    assert "1 network trains" in study.snakemake("-c1") and (study.results / NETWORK).read_bytes() != before
    study.edit("floral-09", motif="floral")
    assert "network trains" not in study.snakemake("-c1") and (study.results / NETWORK).read_bytes() == before
    assert "Network results/store" in azulejo("clean", "results", cwd=study.path).stdout


def test_a_kept_checkpoint_is_a_method_at_no_cost(study):
    study.configure(methods={"early": {"network": "symmetric", "checkpoint": 2}})
    assert "So: 0 LoRAs train" in study.snakemake("-c1") and study.table("metrics")["picture"].is_unique
    kept, used = (study.results / "networks/symmetric" / name for name in ("checkpoints/step-2.safetensors", "step-2"))
    assert kept.read_bytes() == (used / "network.safetensors").read_bytes()


@pytest.mark.parametrize("file", [NETWORK, "networks/symmetric/checkpoints/step-2.safetensors"])
def test_a_pin_trains_nothing_and_guards_the_held_out_tiles(study, file):
    study.configure(networks={"symmetric": {"file": f"results/{file}"}})
    ran = rules(study.run())
    assert "train_network" not in ran and ("generate" in ran) == (file != NETWORK)
    study.edit("floral-11", role="test")
    assert "the pinned network" in study.refusal()


def test_a_lora_pinned_as_a_network_is_named_for_what_it_is_and_the_other_way_round(study):
    shutil.copy(study.results / NETWORK, study.path / "network.safetensors")
    study.configure(networks={"symmetric": {"file": "results/lora/azulejo/adapter.safetensors"}})
    assert "is no symmetric UNet" in study.refusal()
    study.configure(loras={"azulejo": {"file": "network.safetensors"}})
    assert "is a symmetric UNet; pin it under networks" in study.refusal()


def test_with_no_tile_to_learn_from_it_draws_as_pretrained_and_says_so(study):
    study.keep("scroll-02", "sign-26")
    output = study.snakemake("-c1")
    assert "The network 'symmetric' is not fine-tuned" in output
    assert "is not fine-tuned" in (study.results / "report/index.html").read_text()
    assert len(study.table("metrics").query("method == 'symmetric_unet' and valid")) == 3


def test_another_backbone_leaves_the_network_and_its_images_alone(study):
    study.configure(backbone={"vae": "data/pocket/vae"}, sampling={"guidance": 5})
    assert not [job for job in jobs_in(study.snakemake("-n")) if "symmetric" in job]


def test_the_command_draws_with_any_method_as_the_study_did(finished, tmp_path):
    rows = finished.table("metrics").query("task == 'text2img' and reference == 'floral-01'").drop_duplicates("method")
    for row in rows[rows["method"].isin(["lora_shrink", "lora_controlnet", "symmetric_unet"])].itertuples():
        options = ["--study", finished.results, "--method", row.method, "--seed", row.seed, "--samples", 1]
        azulejo("generate", row.prompt, *options, "--out", tmp_path / row.method)
        (drawn,) = (tmp_path / row.method).glob("*.png")
        assert np.abs(read_png(drawn).astype(int) - read_png(finished.results / row.image)).max() <= 1
    assert len(list(tmp_path.iterdir())) == 3
    options = ["generate", "", "--study", finished.results, "--out", tmp_path / "refused", "--method"]
    assert "it has base, lora" in azulejo(*options, "symmetric", check=False).stderr
    assert "use d4, c4" in azulejo(*options, "symmetric_unet", "--symmetry", "c2", check=False).stderr
