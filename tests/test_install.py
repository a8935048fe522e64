"""Installed outside the checkout. The dependencies are borrowed from this environment."""

import os
import subprocess
import sys
import sysconfig

import pytest
from studies import LEAST, ROOT, SMALL, Folder, save_small_encoder

pytestmark = pytest.mark.slow


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_makes_a_study_that_runs(tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python, wanted = tmp_path / "env/bin/python", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
        wanted = next(tmp_path.glob("*.whl"))
    run(python, "-m", "pip", "install", "--no-deps", wanted)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import azulejo; print(azulejo.__file__)").startswith(str(tmp_path))
    run(tmp_path / "env/bin/azulejo", "init", tmp_path / "study")
    study = Folder(tmp_path / "study")
    save_small_encoder(study.path / "encoder")
    (study.path / "study.yaml").write_text("{}")
    for change in (SMALL, LEAST):
        study.configure(**change)
    study.keep("scroll-02", "floral-09")
    environment = os.environ | {"PATH": f"{python.parent}:{os.environ['PATH']}"}
    run(python, "-m", "snakemake", "-c2", "--configfile", "study.yaml", cwd=study.path, env=environment)
    assert (study.results / "report/index.html").exists() and (study.path / "slurm/config.yaml").exists()
