"""The jobs that rebuild the pocket model, in a folder of their own."""

from typing import Any

from azulejo.pocket.settings import Pretraining, Recipe
from azulejo.steps.settings.pretraining import PocketPart
from azulejo.study.job import Job, Model, identities

FOLDER = "pocket_build"


def pocket_job(settings: Pretraining, given_vae: dict[str, Model]) -> Job:
    """The last of the jobs. With a VAE given, the model is built for that one and gets none of its own."""

    def part(name: Any, amount: int, load: float, *needs: Job) -> Job:
        models = given_vae if name == "latents" else {}
        recipe = settings.recipe if name in ("latents", "unet", "controlnet") else Recipe()
        own = PocketPart(part=name, amount=amount, folder=FOLDER, recipe=recipe, models=identities(models))
        return Job("pretrain", name, own, {"parts": list(needs)}, models=models, load=amount * load)

    corpus = part("corpus", settings.pictures, 0.03)
    text = part("text", settings.text_steps, 0.04)
    if given_vae:
        latents = part("latents", settings.pictures, 0.5, corpus)
    else:
        latents = part("latents", settings.pictures, 0.03, corpus, part("vae", settings.vae_steps, 0.25, corpus))
    unet = part("unet", settings.unet_steps, 1.0, latents, text)
    return part("controlnet", settings.controlnet_steps, 1.2, corpus, latents, unet)
