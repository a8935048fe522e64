"""`azulejo restore`."""

import glob
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from azulejo.cli import options
from azulejo.cli.models import Drawing
from azulejo.diffusion.losses import propose_losses
from azulejo.diffusion.prompts import refuse_foreign_syntax
from azulejo.diffusion.restoration import Invent, restore
from azulejo.diffusion.settings import with_trigger
from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.masks import HOW_TO_MASK, Mask, read_mask
from azulejo.files.origins import COPIED, INVENTED, MAP_COLOURS, ORIGINAL
from azulejo.files.photos import photo_size, read_photo
from azulejo.files.png import Picture, intact_settings, is_ours, stored_settings, write_png
from azulejo.files.samples import read_samples, write_samples
from azulejo.geometry import warp
from azulejo.geometry.registration import Field
from azulejo.walls.order import write_order
from azulejo.walls.restoring import Restored, restored_wall

# A tile is restored from a dozen copies of itself at once, and so takes more memory than a wall.
MAX_MEGAPIXELS, MAX_TILE_MEGAPIXELS = 64, 16
PROPOSED = "This restoration rests on a proposed mask, which nobody has checked."


def restored(colours: Field, lost: Mask | None, symmetry: str, copies: Sequence[Picture], invent: Invent) -> Restored:
    """A wall from its other cells, or else a tile. A symmetry or copies say that it is a tile."""
    if not (symmetry or copies) and (wall := restored_wall(colours, lost)):
        return wall
    if np.prod(colours.shape[:2]) > MAX_TILE_MEGAPIXELS * 1e6:
        raise InputError(f"no patterned wall was found, and a tile may have {MAX_TILE_MEGAPIXELS} megapixels; crop it")
    others = _sound_copies(copies, colours.shape[:2])
    lost = propose_losses(colours, symmetry, others) if lost is None else lost
    return Restored(*restore(colours, lost, symmetry, others, invent))


def restore_photo(photo: Path, mask: Path | None, out: Path, copies: list[Path], symmetry: str, invent: Invent) -> None:
    map_path, proposal, table = (out.with_suffix(ending) for ending in (".map.png", ".mask.png", ".order.csv"))
    if out.suffix.lower() != ".png":
        raise InputError(f"--out {out} must end in .png, which keeps the untouched pixels exact")
    designs = sorted(out.parent.glob(f"{glob.escape(out.stem)}.design-*.png"))
    outputs = [out, map_path, table, *designs]
    options.protect([*outputs, *[proposal] * (mask is None)], [photo, *filter(None, [mask]), *copies])
    options.refuse_to_overwrite(outputs, _restored_before(out, map_path, table) and all(map(intact_settings, designs)))
    if mask is None and proposal.exists() and not intact_settings(proposal):
        raise InputError(f"{proposal} is not the mask that was proposed; give it as --mask, or choose another --out")
    symmetry = options.word("symmetry", symmetry)
    if (megapixels := np.prod(photo_size(photo)) / 1e6) > MAX_MEGAPIXELS:
        raise InputError(f"{photo} has {megapixels:.0f} megapixels; crop or reduce it to {MAX_MEGAPIXELS} or fewer")
    samples = read_samples(photo)
    given = read_mask(mask, samples.values.shape[:2]) if mask else None
    result = restored(samples.colours(), given, symmetry, [read_photo(path) for path in copies], invent)
    if not (lost := result.origins != ORIGINAL).any():
        print(f"{photo} shows no sure loss, so nothing was written. To restore it anyway, {HOW_TO_MASK}, with --mask.")
        return
    write_samples(out, samples.with_colours(lost, result.colours), remark="" if mask else PROPOSED)
    for earlier in (table, *designs):
        earlier.unlink(missing_ok=True)
    if result.order:
        write_order(result.order, table, f"{out.stem}.design-")
    record = {"restored": digest.of_file(out), "mask": "given" if mask else "proposed"}
    write_png(
        map_path, MAP_COLOURS[result.origins], record | ({"order": digest.of_file(table)} if result.order else {})
    )
    _tell(result, out, map_path, table)
    if mask is None:
        marks = np.dstack([lost.astype(np.uint8) * 255] * 3)
        write_png(proposal, marks, {"picture": digest.of_picture(marks)})
        print(f"{PROPOSED} Correct {proposal}, and give it as --mask.")


def _tell(result: Restored, out: Path, map_path: Path, table: Path) -> None:
    copied, invented = (np.count_nonzero(result.origins == origin) for origin in (COPIED, INVENTED))
    source = "" if result.order is None else " from the wall's other cells"
    print(f"{out}: {copied} pixels copied{source}, {invented} invented")
    print(f"{map_path}: white is original, blue is copied, orange is invented")
    if result.order:
        missing, damaged = (sum(getattr(item, name) for item in result.order) for name in ("missing", "damaged"))
        print(f"{table}: {missing} missing and {damaged} damaged tiles by design, with a picture of each design")
    elif result.order is not None:
        print("No tiles are counted, as the loss is slight or the wall's joints do not show.")


def _sound_copies(copies: Sequence[Picture], shape: tuple[int, ...]) -> list[tuple[Picture, Mask]]:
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


def _restored_before(out: Path, map_path: Path, table: Path) -> bool:
    """A map names the files beside it by their hashes, so one that was retouched since is safe too."""
    named = stored_settings(map_path)
    retouched = named.get("restored") and out.exists() and digest.of_file(out) != named["restored"]
    return is_ours(map_path) and not retouched and (not table.exists() or digest.of_file(table) == named.get("order"))
