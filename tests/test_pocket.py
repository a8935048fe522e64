import json

import cv2
import numpy as np
import pocket as benchmark
import pytest
import torch
import yaml
from backbones import TWIN
from studies import POCKET, Folder

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.fit import fit
from azulejo.diffusion.models import load_backbone, load_controlnet
from azulejo.diffusion.symmetric.model import load_model
from azulejo.diffusion.tensors import to_signed
from azulejo.geometry.square import move


def test_the_shipped_model_is_at_most_25_mb():
    assert sum(path.stat().st_size for path in POCKET.rglob("*.*")) <= 25e6


def test_the_round_trip_keeps_real_tiles(backbone, shared):
    psnr, chroma = benchmark.round_trip(backbone)
    assert psnr >= 22 and chroma >= 0.85


def test_the_autoencoder_commutes_with_a_quarter_turn(backbone, painted):
    def round_trip(picture):
        return backbone.decode(backbone.encode(to_signed(picture[None]))[0])

    tile = painted("landscape", "none")
    assert torch.allclose(round_trip(move(tile, "rot90")), round_trip(tile).rot90(1, (2, 3)), atol=2e-3)


def test_flat_glaze_beside_a_stroke_comes_back_with_no_lattice(backbone):
    picture = np.full((128, 128, 3), (208, 226, 226), np.uint8)
    for radius, colour in ((44, (20, 50, 150)), (38, (175, 150, 120))):
        cv2.circle(picture, (64, 64), radius, colour, -1, cv2.LINE_AA)
    inside = backbone.round_trip(picture)[44:84, 44:84].astype(np.float32)
    assert (inside - cv2.blur(inside, (9, 9))).std() < 0.7


def test_palette_words_steer_it(backbone):
    assert benchmark.palette_steering(backbone, ["green and white", "red and white", "white on blue"], seeds=1) == 1


def test_each_hint_raises_edge_agreement(backbone):
    agreement = benchmark.edge_agreement(backbone, benchmark.painted_scrolls()[:1])
    assert min(agreement[hint] for hint in ("tile", "canny", "lineart")) > agreement["no hint"] + 0.1


def test_the_lineart_hint_carries_a_real_tile_s_lines(backbone, shared):
    tiles = [picture for row, picture in benchmark.real_designs() if row.motif == "geometric"]
    assert benchmark.edge_agreement(backbone, tiles, hints=["lineart"])["lineart"] > 0.35


def test_pretraining_resumes_exactly(tmp_path):
    def train(name, stop_at=None):
        torch.manual_seed(0)
        model = torch.nn.Linear(16, 16)

        def loss_at(rng, progress):
            if progress == stop_at:
                raise KeyboardInterrupt
            return (model(torch.randn(4, 16)) - rng.random()).square().mean()

        fit(model, loss_at, 4, 0.1, Checkpoint(tmp_path / name, "", 0))
        return model.weight

    with pytest.raises(KeyboardInterrupt):
        train("stopped", 0.5)
    assert torch.equal(train("stopped", 0.0), train("whole"))


@pytest.mark.slow
def test_the_target_builds_a_model_that_loads_and_leaves_the_shipped_one(tmp_path):
    shipped = {path: path.stat().st_mtime_ns for path in POCKET.rglob("*")}
    study = Folder.new(
        tmp_path, {"pocket": {"pictures": 12, "vae_steps": 2, "text_steps": 2, "unet_steps": 2, "controlnet_steps": 2}}
    )
    study.configure(pocket={"symmetric_steps": 2})
    output = study.snakemake("pocket", "pretrain_symmetric_unet", "-c2")
    assert "New pocket model" in output and "New symmetric UNet" in output
    assert (
        "d4" in load_model(study.results / "pocket_build/symmetric_unet", None, torch.device("cpu")).network.vocabulary
    )
    built = load_backbone(study.results / "pocket_build/model")
    assert load_controlnet(study.results / "pocket_build/model/controlnet", built).config.in_channels == 6
    assert np.isfinite(built.embed(["floral"]).numpy()).all()
    assert shipped == {path: path.stat().st_mtime_ns for path in POCKET.rglob("*")}


@pytest.mark.slow
def test_the_twin_s_config_builds_a_model_for_the_published_vae(tmp_path):
    config = yaml.safe_load((TWIN / "config.yaml").read_text())
    brief = {"pictures": 12, "text_steps": 2, "unet_steps": 2, "controlnet_steps": 2, "recipe": {"batch": 4}}
    study = Folder.new(tmp_path, config, {"results": "results", "sampling": {"steps": 20}, "pocket": brief})
    study.run("pocket")
    for part in ("unet/config.json", "controlnet/config.json", "scheduler/scheduler_config.json"):
        built, shipped = (json.loads((top / part).read_text()) for top in (study.results / "pocket_build/model", TWIN))
        assert {key: own for key, own in built.items() if key[0] != "_"}.items() <= shipped.items()
