"""The jobs that rebuild the pocket model, in a folder of their own."""

from azulejo.pocket.settings import Pretraining
from azulejo.study.job import Job
from azulejo.study.sources import Model, using

FOLDER = "pocket_build"


def pocket_job(settings: Pretraining, given_vae: dict[str, Model]) -> Job:
    """The last of the jobs. With a VAE given, the model is built for that one and gets none of its own."""
    recipe = settings.recipe.model_dump(mode="json", exclude_defaults=True)

    def part(name: str, amount: int, load: float, *needs: Job) -> Job:
        own = {"part": name, "amount": amount, "folder": FOLDER}
        if name in ("latents", "unet", "controlnet"):
            own |= recipe
        return Job("pretrain", name, own, {"parts": list(needs)}, load=amount * load)

    corpus = part("corpus", settings.pictures, 0.03)
    text = part("text", settings.text_steps, 0.04)
    if given_vae:
        latents = using(part("latents", settings.pictures, 0.5, corpus), given_vae)
    else:
        latents = part("latents", settings.pictures, 0.03, corpus, part("vae", settings.vae_steps, 0.25, corpus))
    unet = part("unet", settings.unet_steps, 1.0, latents, text)
    return part("controlnet", settings.controlnet_steps, 1.2, corpus, latents, unet)
