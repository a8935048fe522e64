"""`azulejo restore`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from azulejo.cli import options
from azulejo.cli.models import Drawing
from azulejo.diffusion.losses import propose_losses
from azulejo.diffusion.prompts import refuse_foreign_syntax
from azulejo.diffusion.restoration import COPIED, INVENTED, MAP_COLOURS, Invent, restore
from azulejo.diffusion.settings import with_trigger
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.masks import Mask, read_mask
from azulejo.files.photos import photo_size, read_photo
from azulejo.files.png import Picture, intact_settings, is_ours, stored_settings, write_png
from azulejo.files.samples import read_samples, write_samples
from azulejo.geometry import warp

MAX_MEGAPIXELS = 16
PROPOSED = "This restoration rests on a proposed mask, which nobody has checked."


def restore_tile(tile: Path, mask: Path | None, out: Path, copies: list[Path], symmetry: str, invent: Invent) -> None:
    map_path, proposal = out.with_suffix(".map.png"), out.with_suffix(".mask.png")
    if out.suffix.lower() != ".png":
        raise InputError(f"--out {out} must end in .png, which keeps the untouched pixels exact")
    options.protect([out, map_path, *[proposal] * (mask is None)], [tile, *filter(None, [mask]), *copies])
    options.refuse_to_overwrite([out, map_path], _restored_before(out, map_path))
    if mask is None and proposal.exists() and not intact_settings(proposal):
        raise InputError(f"{proposal} is not the mask that was proposed; give it as --mask, or choose another --out")
    symmetry = options.word("symmetry", symmetry)
    if (megapixels := np.prod(photo_size(tile)) / 1e6) > MAX_MEGAPIXELS:
        raise InputError(f"{tile} has {megapixels:.0f} megapixels; crop or reduce it to {MAX_MEGAPIXELS} or fewer")
    samples = read_samples(tile)
    others = sound_copies([read_photo(path) for path in copies], samples.values.shape[:2])
    lost = read_mask(mask, samples.values.shape[:2]) if mask else propose_losses(samples.colours(), symmetry, others)
    if not lost.any():
        print(
            f"{tile} departs nowhere from its counterparts and copies, so nothing was written; give --mask to insist."
        )
        return
    colours, origins = restore(samples.colours(), lost, symmetry, others, invent)
    write_samples(out, samples.with_colours(lost, colours), remark="" if mask else PROPOSED)
    write_png(
        map_path, MAP_COLOURS[origins], {"restored": digest.of_file(out), "mask": "given" if mask else "proposed"}
    )
    print(f"{out}: {(origins == COPIED).sum()} pixels copied, {(origins == INVENTED).sum()} invented")
    print(f"{map_path}: white is original, blue is copied, orange is invented")
    if mask is None:
        marks = np.dstack([lost.astype(np.uint8) * 255] * 3)
        write_png(proposal, marks, {"picture": digest.of_picture(marks)})
        print(f"{PROPOSED} Correct {proposal}, and give it as --mask.")


def sound_copies(copies: Sequence[Picture], shape: tuple[int, ...]) -> list[tuple[Picture, Mask]]:
    """At the tile's size, with no loss marked in them."""
    return [(warp.resize(copy, (shape[1], shape[0])), np.zeros(shape, bool)) for copy in copies]


def inventor(prompt: str, seed: int, drawing: Drawing) -> Invent:
    """It loads the model only if some loss has nothing to be copied from."""
    refuse_foreign_syntax({"the prompt": prompt})

    def invent(picture: Picture, unknown: Mask) -> Picture:
        from azulejo.compute import claim_device
        from azulejo.diffusion.inpainting import inpaint
        from azulejo.steps.loading import adapted_backbone

        words, models = with_trigger(drawing.trigger, prompt), drawing.model_paths()
        options.require_whole(words, models)
        with claim_device("auto") as device:
            backbone = adapted_backbone(models, device, True, drawing.lora, drawing.lora_scale)
            return inpaint(backbone, words, drawing.sampling, drawing.size, seed, picture, unknown)

    return invent


def _restored_before(out: Path, map_path: Path) -> bool:
    """A map names the restoration beside it by its hash, so one that was retouched since is safe too."""
    named = stored_settings(map_path).get("restored")
    return is_ours(map_path) and not (named and out.exists() and digest.of_file(out) != named)
