"""Build one part of the pocket model. An interrupted part goes on from its checkpoint."""

import numpy as np
import torch

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.models import load_vae
from azulejo.files import digest
from azulejo.pocket import corpus, denoiser, text, vae
from azulejo.pocket.settings import Recipe
from azulejo.steps.work import Done, Work

_MODEL_FOLDERS = {
    "vae": ["vae"],
    "text": ["tokenizer", "text_encoder"],
    "unet": ["unet", "scheduler"],
    "controlnet": ["controlnet"],
}


def run(work: Work) -> Done:
    part, amount, folder = work.settings["part"], work.settings["amount"], work.results / work.settings["folder"]
    model, pictures, latents = folder / "model", folder / "corpus.npy", folder / "latents.pt"
    key = digest.of_data([work.settings, work.code, work.hashes])
    checkpoint = Checkpoint(folder / f"{part}.checkpoint.pt", key, work.context["compute"]["checkpoint_seconds"])
    recipe = Recipe(**{name: work.settings[name] for name in Recipe.model_fields if name in work.settings})
    torch.set_num_threads(work.threads)
    if part == "corpus":
        corpus.paint_corpus(amount, pictures, work.threads)
        return [pictures], {}
    if part == "latents":
        autoencoder = load_vae(work.model("vae") if "models" in work.settings else model / "vae")
        denoiser.encode_corpus(np.load(pictures, mmap_mode="r"), autoencoder, recipe, latents)
        return [latents], {}
    if part == "vae":
        vae.train_vae(np.load(pictures, mmap_mode="r"), amount, model / "vae", checkpoint)
    elif part == "text":
        text.train_text_encoder(amount, model, checkpoint)
    elif part == "unet":
        denoiser.train_unet(torch.load(latents), amount, recipe, model, checkpoint)
    else:
        denoiser.train_controlnet(
            np.load(pictures, mmap_mode="r"), torch.load(latents), amount, recipe, model, checkpoint
        )
    return [path for name in _MODEL_FOLDERS[part] for path in sorted((model / name).iterdir())], {}
