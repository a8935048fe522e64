"""Restore a reference's losses in its own photo, from its counterparts and other copies of its design."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from azulejo.collection.align import Photo
from azulejo.diffusion.restoration import MAP_COLOURS, restore_in_photo
from azulejo.diffusion.settings import with_trigger
from azulejo.files.masks import Mask, read_mask
from azulejo.files.png import Picture, write_png
from azulejo.files.samples import read_samples, write_samples
from azulejo.files.store import Store
from azulejo.geometry import quads, warp
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.drawing import Restoration
from azulejo.steps.tile import Tile, read_tiles

_VIEW_SIDE = 384


def run(
    settings: Restoration,
    tiles: list[Path],
    photos: dict[str, Path],
    masks: dict[str, Path],
    adapter: list[Path],
    models: dict[str, Path],
    results: Path,
    stamp: str,
    machine: Machine,
) -> Done:
    kept, effort = Store(results).bundle("restorations", stamp), Effort()
    if not (seal := kept.intact()):
        invent = partial(_invent, settings, Models(settings.models, models), next(iter(adapter), None), machine, effort)
        kept.seal(*_restore(settings, read_tiles(tiles), photos, masks, invent, kept.folder))
        seal = kept.sealed()
    assert seal is not None
    return Done(kept.show(results / settings.folder), seal.data, stored=[kept.folder], notes={"device": effort.device})


def _restore(
    settings: Restoration,
    tiles: dict[str, Tile],
    photos: dict[str, Path],
    masks: dict[str, Path],
    invent: "partial[Picture]",
    folder: Path,
) -> tuple[list[Path], dict[str, Any]]:
    name = settings.reference
    samples, quad, aspect = read_samples(photos[name]), np.array(tiles[name].corners), np.divide(*tiles[name].size)
    lost = read_mask(masks[name], samples.values.shape[:2])
    size = quads.bucket(aspect, round(float(quads.sides(quad).mean())))
    copies = []
    for other, photo in photos.items():
        if other != name and not tiles[other].set_aside:
            source, corners = Photo(photo), np.array(tiles[other].corners)
            damage = read_mask(masks[other], source.size[::-1]) if other in masks else np.zeros(source.size[::-1], bool)
            copies.append((source.cut(corners, size), warp.rectify(damage.astype(np.uint8) * 255, corners, size) > 0))
    restored, origins = restore_in_photo(samples, lost, quad, size, tiles[name].group, copies, invent)
    views = {"before": samples.as_picture(), "after": restored.as_picture(), "origins": MAP_COLOURS[origins]}
    views["mask"] = np.dstack([lost.astype(np.uint8) * 255] * 3)
    written = [
        write_png(folder / f"{view}.png", warp.rectify(picture, quad, quads.bucket(aspect, _VIEW_SIDE)))
        for view, picture in views.items()
    ]
    written += [
        write_samples(folder / "photo.png", restored),
        write_png(folder / "photo.map.png", MAP_COLOURS[origins]),
    ]
    _, copied, invented = np.bincount(origins.ravel(), minlength=3).tolist()
    counts = {"copied": copied, "invented": invented, "outside": int(lost.sum()) - copied - invented}
    return written, {"reference": name, "folder": settings.folder, **counts}


def _invent(
    settings: Restoration,
    models: Models,
    adapter: Path | None,
    machine: Machine,
    effort: Effort,
    picture: Picture,
    unknown: Mask,
) -> Picture:
    # Importing these takes seconds, and most losses have a counterpart to copy.
    from azulejo.diffusion.inpainting import inpaint
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import adapted_backbone

    prompt = with_trigger(settings.lora.trigger if settings.lora else "", settings.prompt)
    with device_of(machine, effort) as device:
        backbone = adapted_backbone(models.paths, device, machine.half_precision, adapter)
        return inpaint(backbone, prompt, settings.sampling, settings.size, settings.seed, picture, unknown)
