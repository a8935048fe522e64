import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from studies import azulejo, jobs_in, rules

from azulejo.metrics import calibration
from azulejo.metrics.space import load_space

WEIGHTS, TAU = np.array([0.15, 0.6, 0.25]), 1.4


@pytest.fixture
def done(everything, tmp_path):
    return everything.copy(tmp_path / "study")


def test_experiments_reuse_the_study_s_images(everything):
    main = set(everything.table("metrics")["image"])
    noise, protocol = (everything.table(f"experiments/{name}/metrics") for name in ("noise", "protocol"))
    assert (noise["image"].isin(main) == (noise["strength"] == 0.35)).all()
    assert protocol["image"].isin(main).mean() == 0.5
    ssim = everything.table("experiments/noise/noise").query(
        "measure == 'ssim' and reference == '' and method == 'base'"
    )
    assert ssim.sort_values("strength")["mean"].is_monotonic_decreasing


def test_the_protocol_s_overall_csci_is_the_geometric_mean_of_its_prompts(everything):
    scores = (
        everything.table("experiments/protocol/protocol")
        .query("method == 'base' and symmetry == 'central'")
        .set_index("template")["mean"]
    )
    assert scores["all prompts"] == pytest.approx(np.sqrt(scores.drop("all prompts").prod()))


def test_each_motif_lora_saw_its_own_motifs_and_no_held_out_tile(everything):
    tiles = everything.table("tiles").set_index("id")
    seen = json.loads((everything.results / "provenance.json").read_text())["jobs"]
    assert {"train_lora/motifs.narrow-run0", "train_lora/motifs.wide-run0"} < seen.keys()
    images = everything.table("experiments/motifs/metrics")
    nearest = {method: tiles.loc[own["nearest_tile"]] for method, own in images.groupby("method")}
    assert set(nearest["narrow"]["motif"]) <= {"sign", "floral"} and set(nearest["wide"]["motif"]) - {"sign", "floral"}
    assert images["motif"].nunique() == 7 and "train" not in set(tiles["role"][images["reference"]])


def test_the_domain_matrix_has_every_lora_against_every_domain(everything):
    matrix = everything.table("experiments/domains/domains").pivot(index="trained_on", columns="domain", values="csci")
    assert (list(matrix.index), list(matrix.columns)) == (
        ["", "azulejo", "mosaic"],
        ["azulejo", "mosaic"],
    ) and matrix.notna().all(axis=None)
    assert set(everything.table("experiments/domains/style_map")["kind"]) == {"real", "generated"}


def test_an_experiment_that_would_need_drawing_moves_into_the_history_and_the_run_says_so(done):
    assert not done.planned() and not done.planned("everything")
    done.configure(noise={"strengths": [0.35, 0.5]})
    output = done.snakemake("-c1")
    assert jobs_in(output) == {"report/index", "provenance/study"} and "run: snakemake noise" in output
    report = (done.results / "report/index.html").read_text()
    assert "Noise study" not in report and "Other domains" in report
    assert not list(done.results.glob("experiments/noise/*")) and not list(done.results.glob("report/tables/noise*"))
    assert "Noise study" in max(done.results.glob("history/*/report/index.html")).read_text()


def test_experiments_are_renewed_with_the_report_where_that_takes_no_drawing(done):
    done.edit("floral-01", credit="Someone else")
    assert {"experiment/noise", "experiment/motifs", "rating_page/study"} < done.planned()
    assert not rules(done.planned()) & {"train_lora", "generate", "features"}


def test_asking_for_one_table_leaves_no_old_number_in_the_experiments(done):
    done.configure(style={"weights": {"color": 3}})
    done.run("results/csci.parquet")
    assert not list(done.results.glob("experiments/*/*.csv"))
    assert done.run("results/experiments/noise/noise.csv") == {"experiment/noise"}
    assert set(done.table("experiments/noise/noise")["space"]) == set(done.table("csci")["space"])


def test_corrected_tags_replace_the_rules_tags(done):
    tags = pd.read_csv(done.results / "experiments/protocol/failures.csv", keep_default_na=False)
    tags.assign(tags="Off-palette; seam break").head(1).to_csv(done.path / "mine.csv", sep=";", index=False)
    done.configure(protocol={"corrections": "mine.csv"})
    assert done.run("protocol") == {"experiment/protocol", "report/index", "provenance/study"}
    assert done.table("experiments/protocol/failures")["tags"].to_list() == [
        "seam break, off palette",
        *tags["tags"][1:],
    ]


def test_simulated_raters_give_back_their_weights_and_are_never_findings(done):
    rng, space = np.random.default_rng(0), load_space(done.results / "style_space.json")
    tiles = done.table("measures/tiles").merge(done.table("features/tiles"), on="picture").set_index("id")
    distances = np.concatenate(list(space.parts(tiles, tiles))) / space.medians @ WEIGHTS
    (done.path / "answers").mkdir()
    with (done.path / "answers/simulated.csv").open("w") as file:
        sheet = csv.writer(file)
        sheet.writerow(["rater", "reference", "image", "rating", "image_a", "image_b", "choice", "simulated"])
        for tile, a, b in (rng.choice(len(tiles), 3, replace=False) for _ in range(400)):
            for rater in rng.choice(9, 4, replace=False):
                names, rating = (
                    tiles.index[[tile, a, b]],
                    1 + 4 * np.exp(-distances[tile, a] / TAU) + rng.normal(0, 0.3),
                )
                choice = "a" if 8 * (distances[tile, b] - distances[tile, a]) > rng.logistic() else "b"
                sheet.writerows(
                    [
                        [rater, *names[:2], np.clip(rating, 1, 5), "", "", "", "yes"],
                        [rater, names[0], "", "", *names[1:], choice, "yes"],
                    ]
                )
    done.configure(user_study={"responses": "answers"})
    done.run("user_study")
    fitted = load_space(
        shutil.copy(done.results / "experiments/user_study/fitted_space.json", done.path / "fitted.json")
    )
    assert fitted.weights == pytest.approx(WEIGHTS, abs=0.06) and fitted.tau == pytest.approx(TAU, rel=0.1)
    agreement = (
        done.table("experiments/user_study/agreement")
        .query("statistic == 'choices predicted'")
        .set_index("distance")["mean"]
    )
    assert (
        min(agreement["fitted StyleDist (held out)"], agreement["learned distance (held out)"])
        > agreement["StyleDist"]
        > 0.6
    )
    assert (done.table("experiments/user_study/raters")["alpha"] > 0.4).all()
    assert "are not findings" in (done.results / "report/index.html").read_text()
    done.configure(style={"space": "fitted.json"})
    assert "simulated raters" in done.refusal()


def test_agreement_between_raters_by_hand():
    # Two questions: the raters agree on one, and split on the other, whose options one of them saw swapped.
    rows = [("x", "t", "a", "b", 1.0), ("y", "t", "a", "b", 1.0), ("x", "u", "a", "b", 1.0), ("y", "u", "b", "a", 1.0)]
    table = calibration.agreement_between_raters(
        pd.DataFrame(rows, columns=["rater", "reference", "first", "second", "value"])
    )
    assert table["alpha"].item() == pytest.approx(0)


def test_a_folder_of_images_is_a_method_and_scores_as_the_command_does(study):
    own = study.table("metrics").query("method == 'base' and task == 'img2img' and reference == 'scroll-02'")
    (folder := study.path / "comfy/scroll-02").mkdir(parents=True)
    for number, image in enumerate(own["image"]):
        Image.open(study.results / image).resize((192, 192), Image.Resampling.NEAREST).save(
            folder / f"ComfyUI {number}.png"
        )
    study.configure(methods={"comfy": {"folder": "comfy", "tasks": ["img2img"]}})
    study.run()
    outside, csci = (
        study.table("metrics").query("method == 'comfy'"),
        study.table("csci").query("task == 'img2img' and reference == 'scroll-02'").set_index("method")["csci"],
    )
    assert outside["seed"].isna().all() and list(outside["style_dist"]) == pytest.approx(
        list(own["style_dist"]), abs=1e-4
    )
    assert csci["comfy"] == pytest.approx(csci["base"], abs=1e-4)
    assert not study.table("comparisons").query("method == 'comfy' and reference != ''")["paired"].any()
    arguments = [
        "score",
        folder,
        "--reference",
        study.results / "tiles/scroll-02.png",
        "--encoder",
        study.path / "encoder",
        "--out",
        study.path / "out.parquet",
    ]
    azulejo(*arguments, "--space", study.results / "style_space.json")
    assert pd.read_csv(study.path / "out_csci.csv")["csci"].item() == pytest.approx(csci["base"], abs=1e-4)
    assert (study.path / "out_figure4.pdf").exists()
    assert "need a style space" in azulejo(*arguments).stderr
    alone = pd.read_parquet(study.path / "out.parquet")
    assert list(alone["ssim"]) == pytest.approx(list(own["ssim"])) and alone["style_dist"].isna().all()
