"""The jobs that rebuild the pocket model, in a folder of their own."""

from typing import Any

from azulejo.pocket.settings import Recipe
from azulejo.steps.pretrain import STEP, PocketPart
from azulejo.study.job import Job, identities
from azulejo.study.plan import Plan

FOLDER = "pocket_build"


def pretraining_jobs(plan: Plan) -> list[Job]:
    """The last job of the pocket model, and that of the symmetric UNet.

    With a VAE given, the pocket model is built for that one. The symmetric UNet always takes a pocket VAE.
    """
    settings, given_vae = plan.config.pocket, plan.sources.vae()

    def part(name: Any, amount: int, load: float, *needs: Job) -> Job:
        models = given_vae if name == "latents" else {}
        recipe = settings.recipe if name in ("latents", "unet", "controlnet", "symmetric") else Recipe()
        built = PocketPart(part=name, amount=amount, folder=FOLDER, recipe=recipe, models=identities(models))
        return Job(STEP, name, built, {"parts": list(needs)}, models=models, load=amount * load)

    corpus = part("corpus", settings.pictures, 0.03)
    text = part("text", settings.text_steps, 0.04)
    vae = part("vae", settings.vae_steps, 0.25, corpus)
    if given_vae:
        latents = part("latents", settings.pictures, 0.5, corpus)
    else:
        latents = part("latents", settings.pictures, 0.03, corpus, vae)
    unet = part("unet", settings.unet_steps, 1.0, latents, text, corpus)
    ornament = part("ornament", settings.pictures, 0.1, vae)
    return [
        part("controlnet", settings.controlnet_steps, 1.2, corpus, latents, unet),
        part("symmetric", settings.symmetric_steps, 0.6, ornament, vae),
    ]
