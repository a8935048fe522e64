"""`azulejo generate`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from azulejo.cli import options
from azulejo.cli.models import Drawing
from azulejo.compute import claim_device
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.prompts import refuse_foreign_syntax
from azulejo.diffusion.settings import with_trigger
from azulejo.diffusion.symmetric.groups import SERVED_GROUPS
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import Picture, is_ours, read_png, write_png
from azulejo.files.tables import read_parquet
from azulejo.geometry.laying import default_laying, module, wall
from azulejo.geometry.square import class_of
from azulejo.geometry.warp import resize
from azulejo.steps.loading import load_studio


def generate_tiles(prompt: str, out: Path, symmetry: str, laying: str, seeds: range, drawing: Drawing) -> None:
    group, laying = group_and_laying(symmetry, laying)
    settings: dict[str, Any] = {"prompt": with_trigger(drawing.trigger, prompt), "group": group, "laying": laying}
    settings["model"] = drawing.network or drawing.model or "pocket"
    settings["lora"] = drawing.lora and digest.of_file(drawing.lora)
    settings |= {"sampling": drawing.sampling.model_dump(), "guides": drawing.guides.model_dump()}
    optional = {"vae": drawing.vae, "size": drawing.size, "lora_scale": drawing.lora_scale != 1 and drawing.lora_scale}
    settings |= {name: value for name, value in optional.items() if value}
    names = {seed: f"{group}-{digest.of_data(settings)[:6]}-{seed}.png" for seed in seeds}
    for path in (folder / name for name in names.values() for folder in (out, out / "walls")):
        options.refuse_to_overwrite([path], is_ours(path))
    if group != "none" and not (drawing.network or drawing.guides.structure):
        print(f"This method does not hold a tile to a symmetry, so these will not be exactly {group}.", file=sys.stderr)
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
    if drawing.network and group not in SERVED_GROUPS:
        raise InputError(f"the symmetric UNet cannot draw the symmetry {group}; use {', '.join(SERVED_GROUPS)}")
    refuse_foreign_syntax({"the prompt": prompt})
    options.require_whole(with_trigger(drawing.trigger, prompt), models := drawing.model_paths())
    with claim_device("auto") as device:
        studio = load_studio(models, device, True, drawing.lora, drawing.lora_scale)
        size = (drawing.size or studio.native_size,) * 2
        reference = resize(_hinting_tile(drawing, group), size) if drawing.guides.control else None
        subject = Subject(with_trigger(drawing.trigger, prompt), size, group, laying, reference)
        yield from studio.generator(subject, drawing.sampling, drawing.guides).draw_all(seeds)


def _hinting_tile(drawing: Drawing, group: str) -> Picture:
    """A ControlNet needs a tile to follow: the study's first reference with this class of symmetry, or its first."""
    assert drawing.results is not None, "only a study's method has a hint"
    references = read_parquet(drawing.results / "tiles.parquet").query("role == 'reference'")
    alike = references[references["group"].map(class_of) == class_of(group)]
    tile = (alike if len(alike) else references).iloc[0]
    print(f"The ControlNet follows the study's reference '{tile['id']}'.", file=sys.stderr)
    return read_png(drawing.results / tile["image"])
