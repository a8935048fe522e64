"""What the workflow records and foretells is true."""

import json
from importlib import metadata

from studies import initialised
from test_extending import follow

from azulejo.files.digest import of_data
from azulejo.steps import device, running


def provenance(study):
    return json.loads((study.results / "provenance.json").read_text())["jobs"]


def pretend_another_machine():
    real = running._versions
    running._versions = lambda packages: real(packages) | {"diffusers": "99"}
    device.describe = lambda _: "Tesla"


def test_results_from_the_store_keep_the_record_of_what_made_them(least):
    drawing, before = "generate/study/lora-azulejo/part-0", provenance(least)
    least.run("-R", "train_lora", prepare=pretend_another_machine)
    assert all(provenance(least)[job] == before[job] for job in ("train_lora/azulejo-run0", drawing))
    least.configure(samples=4)
    least.run(prepare=pretend_another_machine)
    record = provenance(least)[drawing]
    made = {maker["device"]: (maker["packages"]["diffusers"], len(maker["files"])) for maker in record["made_by"]}
    assert made == {"cpu": (metadata.version("diffusers"), 3), "Tesla": ("99", 1)} and record["device"] == "Tesla, cpu"


def test_renaming_a_method_a_training_tile_or_the_photo_folder_costs_nothing(least):
    least.run("--forceall")
    pictures = list(least.table("metrics")["picture"])
    (least.path / "data/photos").rename(least.path / "data/trip")
    least.write_rows([row | {"image": row["image"].replace("photos/", "trip/")} for row in least.rows()])
    assert not least.planned()
    least.configure(methods={"lora": None, "ours": {"lora": "azulejo"}})
    least.edit("floral-09", id="zebra")
    output = least.snakemake("-c1")
    assert "0 LoRAs train and 0 images are drawn; 3 are kept" in output
    logs = "".join(path.read_text() for path in least.results.glob("logs/[tg]*/**/*.log"))
    assert "Trained" not in logs and "Drew" not in logs
    assert list(least.table("metrics")["picture"]) == pictures and set(least.table("metrics")["method"]) == {"ours"}


def test_one_changed_reference_counts_only_its_own_images(study):
    study.edit("scroll-02", corners="60 30 330 30 330 300 60 300")
    assert "36 images are drawn; 36 are kept" in study.snakemake("-n")


def test_why_remembers_the_cause_until_a_run_gets_to_its_end(least):
    least.configure(samples=4)
    least.run("--until", "generate")
    assert "Why: samples changed from 3 to 4; the last run did not get to the report." in least.snakemake("-n")
    least.run()
    least.configure(style={"weights": {"color": 2}})
    assert "Why: style.weights.color changed from 1" in least.snakemake("-n")


def test_references_whose_ids_give_the_same_seeds_get_different_ones(least):
    first = int(of_data("scroll-02"), 16) % 10_000
    clashing = next(name for number in range(10**6) if int(of_data(name := f"t{number}"), 16) % 10_000 == first)
    before = set(least.table("metrics")["seed"])
    least.edit("floral-10", id=clashing, role="reference", design="")
    least.run("--until", "distances")
    seeds = least.table("metrics").groupby("reference")["seed"].agg(set)
    assert seeds["scroll-02"] == before and not seeds[clashing] & before


def test_an_experiment_cannot_give_a_method_s_name_to_other_settings(tmp_path):
    study = initialised(tmp_path / "study", {"methods": {"lora": {"lora_scale": 0.5}}})
    output = study.snakemake("-n", *follow(study, "An experiment"), check=False)
    assert "has a method 'lora' already, with other settings" in output
