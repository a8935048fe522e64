"""`snakemake smoke` says yes to a sound study, and no to each thing that is plainly wrong."""

import shutil
import weakref

import torch
from diffusers import AutoencoderKL, ControlNetModel
from PIL import Image
from safetensors.torch import load_file, save_file
from studies import POCKET

from azulejo.diffusion import models
from azulejo.diffusion.structure import Priors


def wrong(study, prepare=None):
    output = study.snakemake("-c1", "smoke", check=False, prepare=prepare)
    assert "smoke says no" in output and (study.results / "smoke/contact_sheet.png").exists()
    return {line[6:].partition("  ")[0] for line in output.splitlines() if line.startswith("WRONG")}


def test_a_sound_study_passes_and_its_figures_are_printed_each_time(study):
    for _ in ("first", "again"):
        output = study.snakemake("-c1", "smoke")
        for subject in (
            "VAE round trip",
            "LoRA azulejo",
            "text2img: lineart hint",
            "img2img: shrink",
            "img2img: structure",
        ):
            assert subject in output
        assert "Seconds per step" in output and "Peak memory, embedding" in output and "WRONG" not in output
    assert min(Image.open(study.results / "smoke/contact_sheet.png").size) > 1000
    assert not study.planned()


def test_parts_that_do_nothing_are_named(least):
    controlnet = ControlNetModel.from_pretrained(POCKET / "controlnet")
    for weight in [*controlnet.controlnet_down_blocks.parameters(), *controlnet.controlnet_mid_block.parameters()]:
        torch.nn.init.zeros_(weight)
    controlnet.save_pretrained(least.path / "idle")
    weights = load_file(least.results / "lora/azulejo/adapter.safetensors")
    save_file({name: 0 * own for name, own in weights.items()}, least.path / "idle.safetensors")
    methods = {"late": {"shrink": {"from_timestep": 649}}, "hinted": {"control": [{"hint": "tile"}]}}
    least.configure(methods=methods, controlnets={"tile": "idle"}, loras={"azulejo": {"file": "idle.safetensors"}})
    assert wrong(least) == {"LoRA azulejo", "late, img2img: shrink", "hinted, img2img: tile hint"}


def count_the_backbones_at_each_load():
    alive, load = weakref.WeakSet(), models.load_backbone

    def counted(*paths):
        assert not alive, "an earlier backbone still takes up memory"
        backbone = load(*paths)
        alive.add(backbone.unet)
        return backbone

    models.load_backbone = counted


def test_it_holds_one_backbone_at_a_time_as_a_real_job_does(least):
    least.configure(methods={"base": {}, "structured": {"lora": "azulejo", "structure": {}}})
    assert "Peak memory, drawing" in least.snakemake("-c1", "smoke", prepare=count_the_backbones_at_each_load)


def test_a_broken_vae_is_named(least):
    AutoencoderKL.from_config(AutoencoderKL.load_config(POCKET / "vae")).save_pretrained(least.path / "untrained")
    shutil.rmtree(least.results)
    least.configure(backbone={"vae": "untrained"})
    assert "VAE round trip" in wrong(least)


def smear_every_estimate():
    Priors.project = lambda _, clean: clean.mean((2, 3), keepdim=True).lerp(clean, 0.2)


def test_structure_that_ruins_the_tile_is_named(least):
    least.configure(methods={"structured": {"structure": {}}})
    assert "structured, img2img: structure" in wrong(least, smear_every_estimate)
