"""`azulejo generate`."""

from pathlib import Path
from typing import Any

from azulejo.cli import options
from azulejo.compute import Batches, claim_device
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.settings import Guides, Sampling, Structure
from azulejo.files import digest
from azulejo.files.png import is_ours, write_png
from azulejo.geometry.laying import default_laying, module, wall


def generate_tiles(
    prompt: str,
    out: Path,
    symmetry: str,
    laying: str,
    seeds: range,
    model: str | None,
    vae: str | None,
    lora: Path | None,
) -> None:
    label = options.word("symmetry", symmetry) or "none"
    group = {"central": "d4", "diagonal": "diag"}.get(label, label)
    laying = options.word("laying", laying) or default_laying(group, square=True)
    sampling, guides = Sampling(guidance=options.GUIDANCE), Guides(structure=Structure())
    settings: dict[str, Any] = {
        "prompt": prompt,
        "group": group,
        "laying": laying,
        "model": model or "pocket",
        "lora": lora and digest.of_file(lora),
    }
    settings |= {"sampling": sampling.model_dump(), "guides": guides.model_dump()} | ({"vae": vae} if vae else {})
    names = {seed: f"{group}-{digest.of_data(settings)[:6]}-{seed}.png" for seed in seeds}
    for path in (folder / name for name in names.values() for folder in (out, out / "walls")):
        options.refuse_to_overwrite([path], is_ours(path))
    with claim_device("auto") as device:
        backbone = options.backbone_on(device, model, vae, lora)
        generator = Generator(backbone, Subject(prompt, (backbone.native_size,) * 2, group, laying), sampling, guides)
        for seed, picture in zip(seeds, Batches(generator.fitting_batch()).over(seeds, generator.draw), strict=True):
            path = write_png(out / names[seed], picture, settings | {"seed": seed})
            if laying != "none":
                write_png(out / "walls" / path.name, wall(picture, module(laying, group), 4), settings | {"seed": seed})
            print(path)
