"""`azulejo generate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from azulejo.cli import options
from azulejo.cli.models import Drawing
from azulejo.compute import claim_device
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.settings import Guides, Structure, with_trigger
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import Picture, is_ours, write_png
from azulejo.geometry.laying import default_laying, module, wall

_GUIDES = Guides(structure=Structure())


def generate_tiles(prompt: str, out: Path, symmetry: str, laying: str, seeds: range, drawing: Drawing) -> None:
    group, laying = group_and_laying(symmetry, laying)
    settings: dict[str, Any] = {"prompt": with_trigger(drawing.trigger, prompt), "group": group, "laying": laying}
    settings |= {"model": drawing.model or "pocket", "lora": drawing.lora and digest.of_file(drawing.lora)}
    settings |= {"sampling": drawing.sampling.model_dump(), "guides": _GUIDES.model_dump()}
    optional = {"vae": drawing.vae, "size": drawing.size, "lora_scale": drawing.lora_scale != 1 and drawing.lora_scale}
    settings |= {name: value for name, value in optional.items() if value}
    names = {seed: f"{group}-{digest.of_data(settings)[:6]}-{seed}.png" for seed in seeds}
    for path in (folder / name for name in names.values() for folder in (out, out / "walls")):
        options.refuse_to_overwrite([path], is_ours(path))
    for seed, picture in zip(seeds, draw_tiles(prompt, group, laying, seeds, drawing), strict=True):
        path = write_png(out / names[seed], picture, settings | {"seed": seed})
        if laying != "none":
            write_png(out / "walls" / path.name, wall(picture, module(laying, group), 4), settings | {"seed": seed})
        print(path)


def group_and_laying(symmetry: str, laying: str) -> tuple[str, str]:
    label = options.word("symmetry", symmetry) or "none"
    group = {"central": "d4", "diagonal": "diag"}.get(label, label)
    return group, options.word("laying", laying) or default_laying(group, square=True)


def draw_tiles(prompt: str, group: str, laying: str, seeds: range, drawing: Drawing) -> Iterator[Picture]:
    if drawing.size is not None and (drawing.size % 8 or not 32 <= drawing.size <= 2048):
        raise InputError("the size must be a multiple of 8, from 32 to 2048")
    if drawing.lora_scale != 1 and not (drawing.lora and 0 < drawing.lora_scale <= 4):
        raise InputError("a LoRA strength needs a LoRA, and lies above 0 and at most at 4")
    with claim_device("auto") as device:
        backbone = drawing.backbone_on(device)
        size = (drawing.size or backbone.native_size,) * 2
        generator = Generator(
            backbone, Subject(with_trigger(drawing.trigger, prompt), size, group, laying), drawing.sampling, _GUIDES
        )
        yield from generator.draw_all(seeds)
