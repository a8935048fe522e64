"""A LoRA step on SD1.5's architecture, against a loop that encodes its image and caption each step.

Both sides get the same tile, noise and timestep, so their losses must agree. azulejo's step is timed
with its cache filled, as it is after a tile's first draw. With --gpu both sides train in mixed precision.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from common import conclude, in_turn, sd15_folder
from diffusers import DDPMScheduler
from peft import LoraConfig

from azulejo.compute import Batches
from azulejo.diffusion.lora.examples import Example, Examples
from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.lora.train import Trainer
from azulejo.diffusion.models import load_backbone
from azulejo.diffusion.precision import has_bfloat16
from azulejo.diffusion.tensors import to_signed
from azulejo.files.png import read_png, write_png
from azulejo.pocket.painter.tile import Design, paint

CAPTION = "blue and white azulejo, a street sign"
TRAINING = Training(tiles_per_step=1, caption_dropout=0)


def main(model: Path, side: int, device: torch.device, scratch: Path) -> None:
    on_gpu = device.type == "cuda"
    path = write_png(scratch / "tile.png", paint(Design("sign", "blue and white"), np.random.default_rng(0), side))
    backbone, plain = load_backbone(model).place(device), load_backbone(model)
    for network in (plain.unet, plain.vae, plain.text_encoder):
        network.to(device)
    trainer, examples = (
        Trainer(backbone, TRAINING, on_gpu),
        Examples([Example(path, CAPTION, "", "sign", "none", (side, side))], backbone, TRAINING),
    )
    examples.draw(np.random.default_rng(0), torch.Generator())
    plain.unet.add_adapter(LoraConfig(r=16, lora_alpha=16, target_modules=["to_q", "to_k", "to_v", "to_out.0"]))
    weights = [weight for weight in plain.unet.parameters() if weight.requires_grad]
    optimizer, scheduler = torch.optim.AdamW(weights, 1e-5), DDPMScheduler.from_config(plain.schedule)

    def ours() -> float:
        source = torch.Generator().manual_seed(0)
        return trainer.step(0, *examples.draw(np.random.default_rng(0), source), source, Batches(1))

    def usual() -> float:
        source = torch.Generator().manual_seed(0)
        with torch.no_grad():
            latents = (
                plain.vae.encode(to_signed(read_png(path)[None]).contiguous().to(device)).latent_dist.sample(source)
                * plain.vae.config.scaling_factor
            )
        noise, times = torch.randn(latents.shape, generator=source), (torch.rand(1, generator=source) * 1000).long()
        noise, times, caption = noise.to(device), times.to(device), plain.embed([CAPTION])
        with torch.autocast(device.type, torch.bfloat16 if has_bfloat16(device) else None, enabled=on_gpu):
            predicted = plain.unet(scheduler.add_noise(latents, noise, times), times, caption).sample
        loss = torch.nn.functional.mse_loss(predicted.float(), noise)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    sides = {"usual loop": usual, "azulejo": ours}
    seconds, losses = in_turn(sides)
    if on_gpu:
        # A first step loads the kernels.
        seconds = in_turn(sides, rounds=10)[0]
    tolerance = 2e-3 if on_gpu else 1e-4
    conclude(f"A LoRA step at {side} px", seconds, abs(losses["azulejo"] - losses["usual loop"]), tolerance)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="an SD1.5 folder; filled with random weights if empty")
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    if given.gpu and not torch.cuda.is_available():
        parser.exit(1, "--gpu needs a CUDA device\n")
    with sd15_folder(given.model) as folder, tempfile.TemporaryDirectory() as temporary:
        main(folder, given.side, torch.device("cuda" if given.gpu else "cpu"), Path(temporary))
