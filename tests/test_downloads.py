"""Against a stand-in for the hub's client, which serves local folders."""

import fnmatch
import json
import shutil

import pytest
from studies import LEAST

from azulejo.files import hub


@pytest.fixture
def served(monkeypatch, tmp_path, finished):
    state = {"head": "a" * 40, "asked": []}

    def snapshot_download(repository, revision, allow_patterns):
        state["asked"].append(revision)
        folder = tmp_path / "cache" / (revision or state["head"])
        folder.mkdir(parents=True, exist_ok=True)
        for path in (finished.path / "encoder").iterdir():
            if any(fnmatch.fnmatch(path.name, pattern) for pattern in allow_patterns):
                shutil.copy(path, folder)
        return folder

    monkeypatch.setattr(hub, "snapshot_download", snapshot_download)
    return state


def test_a_model_is_fetched_once_and_again_at_its_recorded_commit(study, served, tmp_path):
    study.configure(**LEAST, encoder="someone/encoder")
    assert len([job for job in study.run() if job.startswith("fetch/")]) == 1
    assert json.loads((study.results / "provenance.json").read_text())["models"]["someone/encoder"] == "a" * 40
    shutil.rmtree(tmp_path / "cache")
    served |= {"head": "b" * 40, "asked": []}
    assert not study.planned()
    study.configure(methods={"plain": {}})
    jobs = study.planned()
    assert {job.split("/")[1] for job in jobs if job.startswith(("features/", "tile_features/"))} == {"plain"}
    assert study.run() == jobs and set(served["asked"]) == {"a" * 40}
