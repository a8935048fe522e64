"""Build one part of the pocket model. An interrupted part goes on from its checkpoint."""

import shutil
from pathlib import Path

import numpy as np
import torch

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.models import load_vae
from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.weights import NETWORK
from azulejo.pocket import corpus, denoiser, symmetric, text, vae
from azulejo.steps.contract import Done, Machine, Models
from azulejo.steps.settings.pretraining import PocketPart

_MODEL_FOLDERS = {
    "vae": ["vae"],
    "text": ["tokenizer", "text_encoder"],
    "unet": ["unet", "scheduler"],
    "controlnet": ["controlnet"],
}


def run(
    settings: PocketPart, parts: list[Path], models: dict[str, Path], results: Path, code: str, machine: Machine
) -> Done:
    part, amount, recipe, folder = settings.part, settings.amount, settings.recipe, results / settings.folder
    model, pictures, latents = folder / "model", folder / "corpus.npy", folder / "latents.pt"
    hashes = {name: content for path in parts for name, (content, _) in read_manifest(path).files.items()}
    key = digest.of_data([settings.model_dump(mode="json"), code, hashes])
    checkpoint = Checkpoint(folder / f"{part}.checkpoint.pt", key, machine.checkpoint_seconds)
    torch.set_num_threads(machine.threads)
    if part == "corpus":
        corpus.paint_corpus(amount, pictures, machine.threads)
        return Done([pictures])
    if part == "latents":
        autoencoder = load_vae(Models(settings.models, models).paths.get("vae", model / "vae"))
        denoiser.encode_corpus(np.load(pictures, mmap_mode="r"), autoencoder, recipe, latents)
        return Done([latents])
    if part == "ornament":
        symmetric.encode_ornament(amount, load_vae(model / "vae"), folder / "ornament.pt", machine.threads)
        return Done([folder / "ornament.pt"])
    if part == "symmetric":
        own_vae = shutil.copytree(model / "vae", folder / "symmetric_unet/vae", dirs_exist_ok=True)
        weights = own_vae.with_name(NETWORK.files[0])
        symmetric.train_symmetric_unet(folder / "ornament.pt", amount, weights, checkpoint, recipe.bfloat16)
        return Done([weights, *sorted(own_vae.iterdir())])
    if part == "vae":
        vae.train_vae(corpus.without_freehand(np.load(pictures, mmap_mode="r")), amount, model / "vae", checkpoint)
    elif part == "text":
        text.train_text_encoder(amount, model, checkpoint)
    else:
        train = denoiser.train_unet if part == "unet" else denoiser.train_controlnet
        train(np.load(pictures, mmap_mode="r"), torch.load(latents), amount, recipe, model, checkpoint)
    return Done([path for name in _MODEL_FOLDERS[part] for path in sorted((model / name).iterdir())])
