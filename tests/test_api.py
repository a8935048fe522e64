"""The examples of docs/python.md, as they stand there."""

import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from studies import ROOT
from studies import azulejo as command

import azulejo
from azulejo.files.photos import read_photo


def test_the_examples_run_and_agree_with_the_study(finished, monkeypatch):
    monkeypatch.chdir(finished.path)
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))
    exec(code.replace("results/pocket", str(finished.results)), names := {})
    assert list(names["scores"]["ssim"]) == pytest.approx(list(names["rows"]["ssim"]), abs=1e-6)
    assert names["corner"].shape == (64, 64, 3) and np.array_equal(np.rot90(names["tile"]), names["tile"])
    assert np.abs(names["restored"] - names["tile"].astype(float))[names["origins"] == 1].mean() < 8


def test_generate_takes_a_study_s_lora_at_any_strength_and_stays_with_its_pin(least):
    def drawn(name, *options):
        command("generate", "scrolls", "--study", "results", "--samples", 1, "--out", name, *options, cwd=least.path)
        return read_photo(min((least.path / name).glob("*.png")))

    trained = drawn("trained")
    assert trained.shape == (64, 64, 3) and not np.array_equal(trained, drawn("weaker", "--lora-scale", 0.3))
    least.configure(loras={"azulejo": {"file": "results/lora/azulejo/adapter.safetensors"}})
    least.run()
    assert np.array_equal(trained, drawn("pinned"))


def test_a_picture_of_floats_is_refused():
    with pytest.raises(azulejo.InputError, match="uint8"):
        azulejo.score([np.zeros((64, 64, 3))])


def test_the_import_loads_nothing_heavy_and_the_version_is_the_package_s():
    subprocess.run([sys.executable, "-c", "import azulejo, sys; assert 'numpy' not in sys.modules"], check=True)
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert command("--version").stdout.split() == ["azulejo", version]
