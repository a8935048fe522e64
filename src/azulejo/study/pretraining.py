"""The jobs that rebuild the pocket model, in a folder of their own."""

from azulejo.pocket.settings import Pretraining
from azulejo.study.job import Job

FOLDER = "pocket_build"


def pocket_job(settings: Pretraining) -> Job:
    def part(name: str, amount: int, load: float, *needs: Job) -> Job:
        return Job(
            "pretrain",
            name,
            {"part": name, "amount": amount, "folder": FOLDER},
            {"parts": list(needs)},
            load=amount * load,
        )

    corpus = part("corpus", settings.pictures, 0.03)
    vae = part("vae", settings.vae_steps, 0.25, corpus)
    text = part("text", settings.text_steps, 0.04)
    latents = part("latents", settings.pictures, 0.03, corpus, vae)
    unet = part("unet", settings.unet_steps, 1.0, latents, text)
    return part("controlnet", settings.controlnet_steps, 1.2, corpus, latents, unet)
