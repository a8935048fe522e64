"""The backbones that benchmarks load. They are kept apart, as importing torch would count in a peak of memory."""

from pathlib import Path

import torch
import yaml
from common import ROOT

from azulejo.cli.options import model_folder
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import Backbone, load_backbone
from azulejo.files.atomic import read_json

TWIN = ROOT / "tests/twin"


def twin() -> Backbone:
    """The small backbone on SD's published VAE, on the CPU."""
    vae = yaml.safe_load((TWIN / "config.yaml").read_text())["backbone"]["vae"]
    return load_backbone(TWIN, vae_path=model_folder(vae, "vae")).place(torch.device("cpu"))


def study_backbone(results: Path, bfloat16: bool = False) -> Backbone:
    """A finished study's backbone with its LoRA `azulejo`, on the CPU."""
    named = read_json(results / "store/record.json")["config"]["backbone"]
    backbone = load_backbone(ROOT / named["model"], vae_path=named["vae"] and model_folder(named["vae"], "vae"))
    merge_adapter(backbone, results / "lora/azulejo/adapter.safetensors")
    backbone.place(torch.device("cpu"))
    if bfloat16:
        torch.nn.Module.to(backbone.vae, torch.bfloat16)
    return backbone
