"""What `snakemake -n` refuses, with a message and no traceback."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from studies import ROOT

from azulejo.study.parsing import config_model


def test_faults_in_the_config_are_named_together(study):
    study.configure(sampels=3, training={"rank": 0}, methods={"lora": {"shrink": {"factr": 2}}})
    output = study.snakemake("-n", check=False)
    assert "sampels: unknown key; did you mean 'samples'?" in output
    assert "training.rank" in output and "methods.lora.shrink.factr" in output and "Traceback" not in output


def test_a_misplaced_key_is_pointed_to_its_section_and_a_strange_one_to_the_manual(study):
    study.configure(loras={"r8": {"rank": 8}}, metrics={})
    output = study.refusal()
    assert "loras.r8.rank: unknown key; did you mean loras.NAME.training.rank or training.rank?" in output
    assert "metrics: unknown key; see config/README.md" in output


def test_null_on_the_command_line_is_null_for_any_key(study):
    study.configure(style={"space": "nowhere.json"})
    assert not study.planned("--config", "style={space: null}")


def test_a_bad_row_is_named(study):
    study.edit("scroll-02", corners="1 2 3")
    output = study.snakemake("-n", check=False)
    assert "annotations.csv, row 3: corners" in output and "Traceback" not in output


def test_an_impossible_experiment_stops_only_when_it_is_asked_for(study):
    study.configure(motifs={"added": ["ships"]})
    assert study.planned() == {"provenance/study"}
    output = study.snakemake("-n", "motifs", check=False)
    assert "motifs.added ['ships']" in output and "Traceback" not in output


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"img2img": {"strengths": [0.1]}}, "runs none of 4 steps"),
        ({"text2img": {"prompts": ["{colour}"]}}, "no placeholder"),
        ({"methods": {"lora": {"lora": "other"}}}, "'other' is not in loras"),
        ({"loras": {"azulejo": {"domain": "textile"}}}, "nothing to train on"),
        ({"backbone": {"model": "data/nothing"}}, "data/nothing does not exist"),
        ({"backbone": {"name": "sd15"}}, "holds results of the backbone 'pocket'"),
        ({"results": "data"}, "holds files that azulejo did not make"),
        ({"style": {"space": "results/style_space.json"}}, "inside the results folder"),
    ],
)
def test_impossible_values(study, change, words):
    study.configure(**change)
    assert words in study.refusal()


def test_the_study_s_own_config_plans_without_its_weights(study):
    (study.path / "study.yaml").write_text((ROOT / "config/sd15.yaml").read_text())
    output = study.snakemake("-n")
    assert output.count("rule fetch:") == 4 and "results/sd15/" in output


def test_null_on_the_command_line_removes_a_method(study):
    study.configure(samples=4)
    # A fourth image for each of two references, two tasks and five methods.
    assert "20 images are drawn" in study.snakemake("-n", "--config", "methods={lora_shrink: null}")


def test_every_key_is_explained():
    schema, manual = config_model(ROOT).model_json_schema(), (ROOT / "config/README.md").read_text()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    assert not [key for key in keys if not any(f"{before}{key}{after}" in manual for before in "`." for after in "`.")]


def test_the_conda_environment_has_the_package_s_pins():
    pins = yaml.safe_load((ROOT / "envs/azulejo.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(pins) < set((ROOT / "envs/requirements.txt").read_text().split())


def test_every_pin_lies_in_the_package_s_own_range():
    pins = dict(line.split("==") for line in (ROOT / "envs/requirements.txt").read_text().splitlines() if "==" in line)
    ranges = list(map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]))
    assert {one.name for one in ranges} == pins.keys() and all(pins[one.name] in one.specifier for one in ranges)
