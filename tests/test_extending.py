"""The examples of docs/extending.md, as they stand there."""

import re
import shlex
import shutil

import pandas as pd
import pytest
from studies import ROOT, initialised, jobs_in, rules

PAGE = (ROOT / "docs/extending.md").read_text()


@pytest.fixture(scope="module")
def finished_folder(tmp_path_factory):
    study = initialised(tmp_path_factory.mktemp("extending") / "study")
    study.run()
    return study


@pytest.fixture
def own(finished_folder, tmp_path):
    return finished_folder.copy(tmp_path / "study")


def follow(study, heading):
    """Add a section's code to its files, and return the arguments of its command."""
    text = PAGE.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    for name, code in re.findall(r"```(?:python|yaml)\n# Add to (\S+)\n(.*?)```", text, re.DOTALL):
        (study.path / name).parent.mkdir(exist_ok=True)
        with (study.path / name).open("a") as file:
            file.write(f"\n\n{code}")
    return shlex.split(re.search(r"```sh\nsnakemake (.*)", text)[1])


def test_a_rule_of_one_s_own_never_reads_a_stale_table(own):
    arguments, best = follow(own, "A rule of your own"), own.path / "thesis/best.csv"
    own.configure(training={"steps": 4})
    assert {"train_lora", "generate", "distances"} < rules(jobs_in(own.snakemake(*arguments, cold=True)))
    assert pd.read_csv(best)["ssim"].item() == pytest.approx(own.table("metrics")["ssim"].mean())
    assert "Nothing to be done" in own.snakemake("-n", *arguments)
    own.configure(training={"steps": 5})
    output = own.snakemake("-n", *arguments)
    assert "rule best_methods:" in output and "rule train_lora:" in output


def test_an_edited_script_reruns_its_rule_and_a_touched_one_nothing(own):
    script = own.path / "workflow/scripts/figures.py"
    script.touch()
    assert not own.planned()
    script.write_text(script.read_text().replace("job.run(", "print('Drawing')\njob.run("))
    assert rules(own.planned()) == {"figures", "report", "provenance"}


def test_an_experiment_is_a_module_and_a_rule(own):
    arguments = follow(own, "An experiment")
    before = own.stamps("images/**/*.png")
    own.snakemake(*arguments)
    new = own.stamps("images/**/*.png").items() - before.items()
    assert {path.relative_to(own.results).parts[2] for path, _ in new} == {"weaker"}
    assert list(own.table("experiments/half_lora/means")["method"]) == ["lora", "weaker"]
    assert "It acts at 0.5." in (own.results / "report/index.html").read_text()
    module = own.path / "workflow/experiments/half_lora.py"
    module.write_text(module.read_text().replace("round(1)", "round(2)"))
    assert rules(own.planned()) == {"experiment", "report", "provenance"}
    own.configure(half_lora={"scal": 1})
    assert "did you mean 'scale'?" in own.refusal()


def test_a_measure_of_one_s_own_is_a_function_whose_edit_reruns_scoring_only(own):
    arguments = follow(own, "A measure of your own")
    own.configure(methods={"base": {}, "shrunk": {"shrink": {}}})
    own.snakemake(*arguments)
    metrics, file = own.table("metrics"), own.path / "my_measures.py"
    assert metrics["blueness"].between(0, 255).all() and (metrics["edge_error"] > 0).all()
    assert own.table("summary").query("measure == 'blueness'")["low"].notna().all()
    assert {"blueness", "edge_error"} < set(own.table("comparisons")["measure"])
    assert "Blue over red" in (own.results / "report/tables/own.csv").read_text()
    assert "figures/own_measures.png" in (own.results / "report/index.html").read_text()
    (own.path / "scale.py").write_text("FACTOR = 2\n")
    file.write_text("from scale import FACTOR\n" + file.read_text().replace("return ", "return FACTOR * "))
    for factor in (2, 3):
        (own.path / "scale.py").write_text(f"FACTOR = {factor}.{'0' * factor}\n")
        assert not rules(own.run(*arguments)) & {"train_lora", "generate", "features", "tile_features", "copy_check"}
        assert list(own.table("metrics")["blueness"]) == pytest.approx(list(factor * metrics["blueness"]))
    file.write_text(file.read_text().replace("FACTOR * ", "FACTOR / 0 * "))
    assert "the measure 'blueness' gave no number for" in own.refusal(*arguments)
    file.write_text("")
    assert "has no attribute 'blueness'" in own.snakemake("-n", *arguments, check=False)


def test_a_measure_is_one_entry(own, tmp_path):
    entry = re.search(r"catalog\.py\n(.*)\n```", PAGE)[1]
    source = shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    catalog = source / "azulejo/metrics/catalog.py"
    catalog.write_text(catalog.read_text().replace("_ENTRIES = (", f"_ENTRIES = ({entry}"))
    jobs = jobs_in(own.snakemake("-c2", PYTHONPATH=str(source)))
    assert not rules(jobs) & {"train_lora", "generate", "features", "tile_features"}
    assert own.table("metrics")["brightness"].between(50, 250).all()
    assert own.table("summary").query("measure == 'brightness'")["low"].notna().all()
    assert "Brightness" in (own.results / "report/tables/checks.csv").read_text()


def test_a_step_is_a_module_a_script_and_a_rule(own):
    source = shutil.copytree(ROOT / "src", own.path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    arguments, table = follow(own, "A step"), own.results / "palettes.csv"
    assert jobs_in(own.snakemake(*arguments, PYTHONPATH=str(source))) == {"palettes/study"}
    assert pd.read_csv(table)["count"].sum() == 1 and not own.planned(*arguments, PYTHONPATH=str(source))
    rules_file = own.path / "rules/tiles.smk"
    sound = rules_file.read_text()
    rules_file.write_text(sound.replace('role="train"', 'role="test"'))
    assert "Why: the settings or the script of palettes changed" in own.snakemake(
        "-n", *arguments, PYTHONPATH=str(source)
    )
    rules_file.write_text(sound.replace('jobs = study.one_job_of(palettes.STEP, role="train")', ""))
    assert "its own `jobs = ...` line" in own.snakemake(*arguments, "-f", check=False, PYTHONPATH=str(source))
    rules_file.write_text(sound)
    own.snakemake(*arguments, PYTHONPATH=str(source))
    own.edit("floral-09", credit="Someone else")
    own.snakemake("-c2", "--until", "collect", PYTHONPATH=str(source))
    assert not table.exists() and list(own.results.glob("history/*/palettes.csv"))


@pytest.mark.parametrize("with_onstart", [True, False])
def test_the_study_as_a_module(own, with_onstart):
    arguments, larger = follow(own, "The study as a module"), own.path / "larger.smk"
    if not with_onstart:
        larger.write_text(larger.read_text().partition("onstart:")[0])
    output = own.snakemake(*arguments)
    assert "experiment/noise" in jobs_in(output) and ("3 images are drawn" in output) == with_onstart
    assert "Noise study" in (own.results / "report/index.html").read_text()
    assert "Noise study" not in next(own.results.glob("history/*/report/index.html")).read_text()
