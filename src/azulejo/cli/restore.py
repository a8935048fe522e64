"""`azulejo restore`."""

from pathlib import Path

import numpy as np

from azulejo.cli import options
from azulejo.diffusion.restoration import COPIED, INVENTED, MAP_COLOURS, restore
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.masks import Mask, read_mask
from azulejo.files.photos import photo_size, read_photo
from azulejo.files.png import Picture, is_ours, stored_settings, write_png
from azulejo.files.samples import read_samples, write_samples
from azulejo.geometry import warp

MAX_MEGAPIXELS = 16


def restore_tile(
    tile: Path,
    mask: Path,
    out: Path,
    copies: list[Path],
    symmetry: str,
    prompt: str,
    model: str | None,
    vae: str | None,
    lora: Path | None,
    seed: int,
) -> None:
    map_path = out.with_suffix(".map.png")
    if out.suffix.lower() != ".png":
        raise InputError(f"--out {out} must end in .png, which keeps the untouched pixels exact")
    options.protect([out, map_path], [tile, mask, *copies])
    options.refuse_to_overwrite([out, map_path], _restored_before(out, map_path))
    symmetry = options.word("symmetry", symmetry)
    if (megapixels := np.prod(photo_size(tile)) / 1e6) > MAX_MEGAPIXELS:
        raise InputError(f"{tile} has {megapixels:.0f} megapixels; crop or reduce it to {MAX_MEGAPIXELS} or fewer")
    samples = read_samples(tile)
    lost = read_mask(mask, samples.values.shape[:2])

    def invent(picture: Picture, unknown: Mask) -> Picture:
        from azulejo.compute import claim_device
        from azulejo.diffusion.inpainting import inpaint
        from azulejo.diffusion.settings import Sampling

        with claim_device("auto") as device:
            return inpaint(
                options.backbone_on(device, model, vae, lora),
                prompt,
                Sampling(guidance=options.GUIDANCE),
                None,
                seed,
                picture,
                unknown,
            )

    others = [(warp.resize(read_photo(path), (lost.shape[1], lost.shape[0])), np.zeros_like(lost)) for path in copies]
    colours, origins = restore(samples.colours(), lost, symmetry, others, invent)
    write_samples(out, samples.with_colours(lost, colours))
    write_png(map_path, MAP_COLOURS[origins], {"restored": digest.of_file(out)})
    print(f"{out}: {(origins == COPIED).sum()} pixels copied, {(origins == INVENTED).sum()} invented")
    print(f"{map_path}: white is original, blue is copied, orange is invented")


def _restored_before(out: Path, map_path: Path) -> bool:
    """A map names the restoration beside it by its hash, so one that was retouched since is safe too."""
    named = stored_settings(map_path).get("restored")
    return is_ours(map_path) and not (named and out.exists() and digest.of_file(out) != named)
