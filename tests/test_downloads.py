"""Through the hub's real client, from a hub on loopback."""

import json
import shutil

import pytest
from hubs import Hub
from huggingface_hub import constants, snapshot_download
from studies import LEAST, Folder, jobs_in, rules

from azulejo.errors import InputError
from azulejo.files.hub import download

FULL, HALF = "diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.fp16.safetensors"


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as served:
        monkeypatch.setenv("HF_ENDPOINT", served.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "ENDPOINT", served.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", served.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        yield served
        served.shutdown()


def holding(*names):
    return {name: name.encode() for name in names}


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_open_clip_gets_its_own_weights_though_the_cache_holds_others(hub):
    hub.repositories["a/clip"] = holding("open_clip_config.json", "model.safetensors", "open_clip_model.safetensors")
    snapshot_download("a/clip", allow_patterns="model.safetensors")
    assert "open_clip_model.safetensors" in names(download("a/clip", None, "encoder"))


def test_half_weights_stand_in_only_where_the_repository_has_no_full_ones(hub):
    hub.repositories = {"a/both": holding("config.json", FULL, HALF), "a/half": holding("config.json", HALF)}
    snapshot_download("a/both", allow_patterns=HALF)
    assert FULL in names(download("a/both", None, "vae"))
    assert names(download("a/half", None, "vae")) == {"config.json", HALF}


def test_with_no_network_the_cache_serves_only_the_right_weights(hub, monkeypatch, tmp_path):
    hub.repositories = dict.fromkeys(("a/whole", "a/partial"), holding("config.json", FULL, HALF))
    folder = download("a/whole", None, "vae")
    snapshot_download("a/partial", allow_patterns=["config.json", HALF])
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for _ in ("with the listings", "without them"):
        assert download("a/whole", None, "vae") == folder
        with pytest.raises(InputError, match="a/partial"):
            download("a/partial", None, "vae")
        for listings in tmp_path.glob("cache/*/trees"):
            shutil.rmtree(listings)


@pytest.mark.parametrize(("name", "words"), [("a/gated", "accept its terms"), ("a/private", "or is private")])
def test_a_closed_repository_says_how_to_log_in(hub, name, words):
    hub.repositories["a/gated"], hub.gated = holding("config.json", FULL), {"a/gated"}
    with pytest.raises(InputError, match=f"{words}.*hf auth login"):
        download(name, None, "vae")


def test_a_model_is_fetched_once_and_again_at_its_recorded_commit(least, hub, tmp_path):
    hub.repositories["someone/encoder"] = {path.name: path.read_bytes() for path in (least.path / "encoder").iterdir()}
    least.configure(encoder="someone/encoder")
    assert "fetch" in rules(jobs_in(least.snakemake("-c2", cold=True)))
    assert json.loads((least.results / "provenance.json").read_text())["models"]["someone/encoder"] == "a" * 40
    shutil.rmtree(tmp_path / "cache")
    hub.head, hub.commits_asked = "b" * 40, []
    assert not least.planned()
    least.configure(methods={"plain": {}})
    assert "features" in rules(jobs_in(least.snakemake("-c2", "--until", "features", cold=True)))
    assert set(hub.commits_asked) == {"a" * 40}


def test_a_download_that_fails_does_so_before_any_other_work(tmp_path, hub):
    study = Folder.new(tmp_path / "study", LEAST, {"encoder": "someone/absent"})
    output = study.snakemake("-c1", cold=True, check=False)
    assert rules(jobs_in(output)) == {"fetch"} and "someone/absent does not exist" in output
