"""The study's own config on SD1.5's true architecture, with random weights and small images."""

import shutil

import numpy as np
import pytest
import stock
import torch
import yaml
from random_sd15 import build_open_clip, build_sd15, save_as_checkpoints
from safetensors.torch import load_file
from studies import ROOT, Folder

from azulejo.diffusion.generator import Subject
from azulejo.diffusion.settings import Control, Guides, Sampling
from azulejo.errors import InputError
from azulejo.files.png import read_png
from azulejo.metrics.semantic import Encoder

pytestmark = pytest.mark.slow
SMALL = {
    "results": "results",
    "backbone": {"model": "sd15", "size": 64},
    "controlnets": dict.fromkeys(("tile", "canny", "lineart"), "sd15/controlnet"),
    "encoder": "clip",
    "compute": {"device": "cpu"},
    "training": {"steps": 1, "tiles_per_step": 1, "learning_rate": 0.1},
    "networks": {"symmetric": {"training": {"steps": 1}}},
    "samples": 1,
    "double_size_samples": 0,
    "sampling": {"steps": 3},
    "controls": [],
}


@pytest.fixture(scope="module")
def sd15(shared, tmp_path_factory):
    study = Folder.new(tmp_path_factory.mktemp("sd15"), yaml.safe_load((ROOT / "config/sd15.yaml").read_text()), SMALL)
    build_sd15(shared / "sd15", study.path / "sd15")
    build_open_clip(study.path / "clip")
    study.keep("scroll-02", "floral-09")
    study.run()
    yield study
    shutil.rmtree(study.path)


def test_every_method_draws_its_own_image_and_open_clip_measures_it(sd15):
    images = sd15.table("metrics")
    assert len(images) == 12 and images["picture"].is_unique and images["valid"].all()
    assert (images["semantic_dist"] > 0).all() and set(images["backbone"]) == {"sd15"}


def test_the_kohya_copy_names_all_128_attention_layers(sd15):
    keys = load_file(sd15.results / "lora/azulejo/adapter.kohya.safetensors").keys()
    assert len(keys) == 3 * 128 and "lora_unet_mid_block_attentions_0_transformer_blocks_0_attn2_to_out_0.alpha" in keys


def test_lora_with_controlnet_matches_the_stock_pipeline(sd15):
    row = sd15.table("metrics").query("method == 'lora_controlnet' and task == 'img2img'").iloc[0]
    subject = Subject(row["prompt"], (64, 64), reference=read_png(sd15.results / "tiles/scroll-02.png"), strength=0.35)
    guides, model = Guides(control=[Control(hint="tile", scale=0.8)]), sd15.path / "sd15"
    pipeline = stock.pipeline(
        model, subject, guides, model / "controlnet", sd15.results / "lora/azulejo/adapter.safetensors"
    )
    theirs = stock.draw(pipeline, subject, Sampling(steps=3), guides, int(row["seed"]))
    assert np.abs(read_png(sd15.results / row["image"]).astype(int) - theirs).max() <= 1


def test_open_clip_without_weights_is_refused(sd15, tmp_path):
    shutil.copy(sd15.path / "clip/open_clip_config.json", tmp_path)
    with pytest.raises(InputError, match="no weights"):
        Encoder(tmp_path, torch.device("cpu"))


def test_single_file_checkpoints_give_the_same_images(sd15):
    before = sd15.table("metrics").query("method == 'lora_controlnet' and task == 'img2img'")["picture"].item()
    checkpoint, controlnet = save_as_checkpoints(sd15.path / "sd15")
    sd15.configure(
        results="results/single",
        backbone={"model": str(checkpoint), "layout": "sd15"},
        controlnets={"tile": str(controlnet)},
        loras={"azulejo": {"file": "results/lora/azulejo/adapter.safetensors"}},
        methods=dict.fromkeys(("base", "lora", "lora_shrink", "structured", "symmetric_unet")),
        text2img={"prompts": []},
    )
    sd15.run()
    assert sd15.table("single/metrics")["picture"].item() == before
