"""Generation against a loop over the stock pipeline, with the same weights, dtype, scheduler, steps and seeds.

    python benchmarks/generation.py [--json]      the pocket model on the CPU, 32 seeds
    python benchmarks/generation.py sd15          SD1.5's architecture on the CPU, with a ControlNet
    python benchmarks/generation.py gpu           the same on a GPU at 512 px, 64 seeds
    python benchmarks/generation.py structure     what `structured` costs on SD1.5's architecture

Each is the study's img2img with a LoRA, or with --text2img its text2img. Loading is outside both timings.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import stock
import torch
from common import POCKET, conclude, in_turn, sd15_folder

from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.lora.save import save_adapter
from azulejo.diffusion.models import load_backbone, load_controlnet
from azulejo.diffusion.settings import Control, Guides, Sampling, Structure
from azulejo.files.png import Picture
from azulejo.pocket.painter.tile import Design, paint

# Side, seeds and device.
ROWS = {"pocket": (128, 32, "cpu"), "sd15": (256, 4, "cpu"), "gpu": (512, 64, "cuda"), "structure": (256, 1, "cpu")}


def small_adapter(unet: Any, rank: int, folder: Path) -> Path:
    source = torch.Generator().manual_seed(0)
    layers = {
        name: layer for name, layer in unet.named_modules() if name.endswith(("to_q", "to_k", "to_v", "to_out.0"))
    }
    shapes = {name: ((rank, layer.in_features), (layer.out_features, rank)) for name, layer in layers.items()}
    factors = {
        name: (torch.randn(down, generator=source) / 50, torch.randn(up, generator=source) / 50)
        for name, (down, up) in shapes.items()
    }
    return save_adapter(factors, folder, {})[0]


def run(row: str, model: Path, side: int, count: int, text2img: bool, scratch: Path) -> None:
    device = torch.device(ROWS[row][2])
    dtype = torch.float16 if device.type == "cuda" else torch.float32
    tile = paint(Design("floral", "blue and white", "d4"), np.random.default_rng(0), side)
    subject = Subject("blue and white azulejo, floral", (side, side), "d4", "repeat", tile, None if text2img else 0.35)
    sampling, seeds = Sampling(guidance=3 if row == "pocket" else 7.5), list(range(count))
    guides = Guides(control=(Control(hint="tile", scale=0.8),) if row in ("sd15", "gpu") else ())
    backbone = load_backbone(model)
    merge_adapter(backbone, adapter := small_adapter(backbone.unet, 8 if row == "pocket" else 16, scratch))
    backbone.place(device, dtype)
    controlnets = {control.hint: load_controlnet(model / "controlnet", backbone) for control in guides.control}

    def ours(seeds: list[int] = seeds) -> list[Picture]:
        generator = Generator(backbone, subject, sampling, guides, controlnets)
        return list(generator.draw_all(seeds))

    if row == "structure":
        # This leaves out what a job does once, however many images it draws.
        choices = {"plain": guides, "structured": Guides(structure=Structure())}
        generators = {name: Generator(backbone, subject, sampling, own) for name, own in choices.items()}
        Generator(backbone, subject, Sampling(steps=3), guides).draw(seeds)
        seconds = in_turn({name: partial(one.draw, seeds) for name, one in generators.items()})[0]
        print("plain {plain:.1f} s, structured {structured:.1f} s".format(**seconds))
        print(f"{seconds['structured'] / seconds['plain']:.2f} times")
        return
    pipeline = stock.pipeline(model, subject, guides, model / "controlnet", adapter, dtype).to(device)

    def theirs(size: int, seeds: list[int] = seeds, sampling: Sampling = sampling) -> Callable[[], list[Picture]]:
        batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
        return lambda: [
            picture for batch in batches for picture in stock.draw_batch(pipeline, subject, sampling, guides, batch)
        ]

    sides: dict[str, Callable[[], Any]] = {"stock loop": theirs(1), "azulejo": ours}
    if row != "sd15":
        brief = Sampling(steps=6, guidance=sampling.guidance)
        ours(seeds=seeds[:1])
        theirs(1, seeds[:1], brief)()
        trials = in_turn({str(size): theirs(size, seeds[:size], brief) for size in (4, 8, 16)})[0]
        best = int(min(trials, key=lambda size: trials[size] / int(size)))
        sides[f"stock in batches of {best}"] = theirs(best)
    seconds, drawn = in_turn(sides)
    if "--compiled" in sys.argv and row != "sd15":
        pipeline.unet = torch.compile(pipeline.unet)
        theirs(best, seeds[:best])()
        seconds |= in_turn({"stock batched and compiled": theirs(best)})[0]
    gaps = np.abs(np.array(drawn["azulejo"], int) - drawn["stock loop"])
    # In half precision, sums in another order drift apart in single pixels.
    difference, tolerance = (gaps.max(), 1) if device.type == "cpu" else (gaps.mean(), 2)
    conclude(
        f"{row}, {count} seeds of {'text2img' if text2img else 'img2img'} at {side} px",
        seconds,
        float(difference),
        tolerance,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("row", nargs="?", choices=ROWS, default="pocket")
    parser.add_argument("--model", type=Path, help="an SD1.5 folder; filled with random weights if empty")
    parser.add_argument("--side", type=int)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--text2img", action="store_true")
    parser.add_argument("--compiled", action="store_true", help="also time stock in batches under torch.compile")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    side, count, device = ROWS[given.row]
    if device == "cuda" and not torch.cuda.is_available():
        parser.exit(1, "This row needs a CUDA device\n")
    with (
        nullcontext(POCKET) if given.row == "pocket" else sd15_folder(given.model) as model,
        tempfile.TemporaryDirectory() as scratch,
    ):
        run(given.row, model, given.side or side, given.seeds or count, given.text2img, Path(scratch))


if __name__ == "__main__":
    main()
