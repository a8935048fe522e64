"""A LoRA's own training settings, its checkpoints and their validation."""

import json
import shutil

import pytest
from safetensors.torch import load_file
from studies import LEAST, Folder, azulejo, jobs_in, rules

from azulejo.diffusion.lora.header import training_record

pytestmark = pytest.mark.xdist_group("tuning")


@pytest.fixture(scope="module")
def finished_tuning(tmp_path_factory):
    folder = Folder.new(tmp_path_factory.mktemp("tuning") / "study", LEAST, {"training": {"steps": 8}})
    folder.keep("scroll-02", "floral-09", "floral-10", "floral-42")
    folder.run()
    return folder


@pytest.fixture
def tuned(finished_tuning, tmp_path):
    return finished_tuning.copy(tmp_path / "study")


def test_a_lora_overrides_some_of_training_and_the_other_stays(tuned):
    tuned.configure(loras={"r2": {"training": {"rank": 2}}}, methods={"r2": {"lora": "r2"}})
    assert {job for job in tuned.run() if job.startswith("train_lora")} == {"train_lora/r2"}
    adapter = tuned.results / "lora/r2/adapter.safetensors"
    assert {len(matrix) for name, matrix in load_file(adapter).items() if "lora_A" in name} == {2}
    assert training_record(adapter)["training"] == training_record(tuned.results / "lora/azulejo/adapter.safetensors")[
        "training"
    ] | {"rank": 2}
    assert len(tuned.table("comparisons").query("method == 'r2' and baseline == 'lora'"))
    tuned.configure(loras={"r2": {"training": {"rnak": 2}}})
    assert "did you mean 'rank'?" in tuned.refusal()


def test_a_kept_checkpoint_costs_no_training_and_equals_training_up_to_it(tuned):
    whole, kept = (
        (tuned.results / "lora/azulejo/adapter.safetensors").stat().st_ino,
        (tuned.results / "lora/azulejo/checkpoints/step-4.safetensors").read_bytes(),
    )
    azulejo("clean", tuned.results, "--delete")
    tuned.configure(methods={"early": {"lora": "azulejo", "checkpoint": 4}})
    assert "0 LoRAs train and 3 images are drawn" in tuned.snakemake("-c1")
    assert tuned.table("metrics")["picture"].is_unique
    for folder in ("store", "lora/azulejo/step-4"):
        shutil.rmtree(tuned.results / folder)
    output = tuned.snakemake("-c1")
    assert "1 LoRA trains" in output and "train_lora/azulejo" not in jobs_in(output)
    assert (tuned.results / "lora/azulejo/step-4/adapter.safetensors").read_bytes() == kept
    assert (tuned.results / "lora/azulejo/adapter.safetensors").stat().st_ino == whole
    tuned.configure(methods={"early": {"checkpoint": 9}})
    assert "trains for only 8 steps" in tuned.refusal()


def test_validation_designs_are_neither_trained_on_nor_reported(tuned):
    checked = json.loads((tuned.results / "jobs/validate_lora/azulejo.json").read_text())["data"]
    assert (checked["tiles"], checked["steps"], len(set(checked["losses"]))) == (["floral-42"], [0, 2, 4, 6, 8], 5)
    assert training_record(tuned.results / "lora/azulejo/adapter.safetensors")["tiles"] == ["floral-09", "floral-10"]
    assert "lora/azulejo/strip.png" in (tuned.results / "report/index.html").read_text()
    tuned.edit("floral-42", design="scroll-02")
    assert "train_lora" not in rules(tuned.run())
    assert json.loads((tuned.results / "jobs/validate_lora/azulejo.json").read_text())["data"]["losses"] == []
