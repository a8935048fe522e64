"""Models as users bring them: single files, and a VAE in place of the model's own."""

import argparse
import shutil

import pytest
import torch
from diffusers import AutoencoderKL
from studies import POCKET

from azulejo.diffusion.models import load_backbone
from azulejo.errors import InputError


def test_a_checkpoint_with_python_objects_points_to_the_safetensors_file(tmp_path):
    torch.save({"state_dict": {}, "callbacks": argparse.Namespace()}, tmp_path / "v1-5.ckpt")
    with pytest.raises(InputError, match=r"argparse\.Namespace.*use v1-5\.safetensors"):
        load_backbone(tmp_path / "v1-5.ckpt", POCKET)


@pytest.mark.parametrize(
    ("change", "words"), [({"latent_channels": 4}, "4 latent"), ({"scaling_factor": 0.13}, "scales")]
)
def test_a_vae_of_another_latent_space_is_refused(tmp_path, change, words):
    AutoencoderKL.from_config(AutoencoderKL.load_config(POCKET / "vae") | change).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=words):
        load_backbone(POCKET, vae_path=tmp_path)


def test_another_vae_trains_and_draws_anew(least):
    vae = AutoencoderKL.from_pretrained(POCKET / "vae")
    vae.quant_conv.bias.data += 0.1
    vae.save_pretrained(least.path / "other")
    shutil.copytree(POCKET, least.path / "bare", ignore=shutil.ignore_patterns("vae"))
    adapter = least.results / "lora/azulejo/adapter.safetensors"
    before, weights = set(least.table("metrics")["picture"]), adapter.read_bytes()[-1000:]
    least.configure(results="other results", backbone={"model": "bare", "vae": "other"})
    least.run()
    assert not before & set(least.table("../other results/metrics")["picture"])
    assert (least.path / "other results/lora/azulejo/adapter.safetensors").read_bytes()[-1000:] != weights
