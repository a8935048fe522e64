"""Models as users bring them: single files, and a VAE in place of the model's own."""

import argparse
import shutil

import pytest
import torch
from diffusers import AutoencoderKL
from studies import LEAST, POCKET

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


def test_another_vae_trains_and_draws_anew(study):
    vae = AutoencoderKL.from_pretrained(POCKET / "vae")
    vae.quant_conv.bias.data += 0.1
    vae.save_pretrained(study.path / "other")
    shutil.copytree(POCKET, study.path / "bare", ignore=shutil.ignore_patterns("vae"))
    adapter = study.results / "lora/azulejo/adapter.safetensors"
    before, weights = set(study.table("metrics")["picture"]), adapter.read_bytes()[-1000:]
    study.configure(**LEAST, results="other results", backbone={"model": "bare", "vae": "other"})
    study.run()
    assert not before & set(study.table("../other results/metrics")["picture"])
    assert (study.path / "other results/lora/azulejo/adapter.safetensors").read_bytes()[-1000:] != weights
