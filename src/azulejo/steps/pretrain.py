"""Build one part of the pocket model. An interrupted part goes on from its checkpoint."""

import shutil
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.weights import NETWORK
from azulejo.pocket.settings import Recipe
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.strict import Strict

_MODEL_FOLDERS = {
    "vae": ["vae"],
    "text": ["tokenizer", "text_encoder"],
    "unet": ["unet", "scheduler"],
    "controlnet": ["controlnet"],
}


class PocketPart(Strict):
    part: Literal["corpus", "vae", "text", "latents", "unet", "controlnet", "ornament", "symmetric"]
    amount: int
    folder: str
    recipe: Recipe = Field(default=Recipe(), exclude_if=lambda recipe: recipe == Recipe())
    models: dict[str, str] = Field(default={}, exclude_if=lambda models: not models)


def run(settings: PocketPart, work: Workspace, parts: list[Path]) -> Done:
    import torch

    from azulejo.diffusion.checkpoint import Checkpoint
    from azulejo.diffusion.models import load_vae
    from azulejo.pocket import corpus, denoiser, symmetric, text, vae

    part, amount, recipe, folder = settings.part, settings.amount, settings.recipe, work.results / settings.folder
    model, pictures, latents = folder / "model", folder / "corpus.npy", folder / "latents.pt"
    hashes = {name: content for path in parts for name, (content, _) in read_manifest(path).files.items()}
    key = digest.of_data([settings.model_dump(mode="json"), work.code, hashes])
    checkpoint = Checkpoint(folder / f"{part}.checkpoint.pt", key, work.machine.checkpoint_seconds)
    torch.set_num_threads(work.machine.threads)
    if part == "corpus":
        corpus.paint_corpus(amount, pictures, work.machine.threads)
        return Done([pictures])
    if part == "latents":
        autoencoder = load_vae(work.model_paths.get("vae", model / "vae"))
        denoiser.encode_corpus(np.load(pictures, mmap_mode="r"), autoencoder, recipe, latents)
        return Done([latents])
    if part == "ornament":
        symmetric.encode_ornament(amount, load_vae(model / "vae"), folder / "ornament.pt", work.machine.threads)
        return Done([folder / "ornament.pt"])
    if part == "symmetric":
        own_vae = shutil.copytree(model / "vae", folder / "symmetric_unet/vae", dirs_exist_ok=True)
        weights = own_vae.with_name(NETWORK.files[0])
        symmetric.train_symmetric_unet(folder / "ornament.pt", amount, weights, checkpoint, recipe.bfloat16)
        return Done([weights, *sorted(own_vae.iterdir())], {"remarks": [f"New symmetric UNet: {weights.parent}"]})
    if part == "vae":
        vae.train_vae(corpus.without_freehand(np.load(pictures, mmap_mode="r")), amount, model / "vae", checkpoint)
    elif part == "text":
        text.train_text_encoder(amount, model, checkpoint)
    else:
        train = denoiser.train_unet if part == "unet" else denoiser.train_controlnet
        train(np.load(pictures, mmap_mode="r"), torch.load(latents), amount, recipe, model, checkpoint)
    files = [path for name in _MODEL_FOLDERS[part] for path in sorted((model / name).iterdir())]
    return Done(files, {"remarks": [f"New pocket model: {model}"]} if part == "controlnet" else {})


STEP = Step("pretrain", run, PocketPart, memory_mb=2000, seconds_per_unit=1, when_outdated="stay")
