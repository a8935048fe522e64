"""Try every model and method for a few steps, so that a long run does not fail on its first hour."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.lora.examples import Example
from azulejo.diffusion.lora.save import save_adapter
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.lora.train import train
from azulejo.diffusion.models import load_backbone, load_controlnet
from azulejo.diffusion.settings import Guides, Sampling
from azulejo.errors import InputError
from azulejo.files.png import write_png
from azulejo.geometry.laying import default_laying
from azulejo.metrics.semantic import Encoder
from azulejo.metrics.structure import is_valid
from azulejo.steps.device import device_of
from azulejo.steps.loading import adapted_backbone
from azulejo.steps.work import Done, Work

_STEPS = 2


def run(work: Work) -> Done:
    settings, folder = work.settings, work.results / "smoke"
    tile = work.tiles[settings["reference"]]
    reference, files = work.picture(tile["image"]), []
    sampling = Sampling(**settings["sampling"] | {"steps": _STEPS})
    laying = settings["laying"] or default_laying(tile["group"], tile["size"][0] == tile["size"][1])
    with device_of(work) as device:
        if not np.isfinite(Encoder(work.model("encoder"), device)([reference])).all():
            raise InputError("the encoder gives non-finite embeddings; check its weights")
        trained = _train_briefly(work, tile, device, folder)
        for name, method in settings["methods"].items():
            adapter = Path(work.context["pinned"].get(method["lora"], trained)) if method["lora"] else None
            backbone = adapted_backbone(work, device, adapter, method["scale"])
            for task, raw in method["guides"].items():
                guides = Guides(**raw)
                controlnets = {
                    entry.hint: load_controlnet(work.model(entry.hint), backbone) for entry in guides.control
                }
                subject = Subject(
                    settings["caption"],
                    tile["size"],
                    tile["group"],
                    laying,
                    reference,
                    0.5 if task == "img2img" else None,
                )
                (picture,) = Generator(backbone, subject, sampling, guides, controlnets).draw([0])
                files.append(write_png(folder / f"{task}-{name}.png", picture))
                if not is_valid(picture):
                    raise InputError(
                        f"{files[-1]} is black or flat; check the weights, or set compute.half_precision to false"
                    )
                print(f"{name}, {task}: ok", flush=True)
                del controlnets
            del backbone
    return files, {}


def _train_briefly(work: Work, tile: dict[str, Any], device: torch.device, folder: Path) -> Path:
    """A throwaway adapter: it has seen the reference, and no study uses it."""
    example = Example(work.verified(tile["image"]), work.settings["caption"], "", "", tile["group"], tile["size"])
    training = Training(**work.settings["training"] | {"steps": _STEPS})
    backbone = load_backbone(*work.backbone_paths()).place(device)
    never = Checkpoint(folder / "checkpoint.pt", "", float("inf"))
    factors, _ = train(backbone, [example], training, never, work.settings["compute"]["half_precision"])
    return save_adapter(factors, folder, {"tiles": [work.settings["reference"]], "designs": []})[0]
