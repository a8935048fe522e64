"""Restore a reference's losses in its own photo, from its counterparts and other copies of its design."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from azulejo.collection.align import Photo
from azulejo.diffusion.settings import Sampling, with_trigger
from azulejo.files import digest
from azulejo.files.masks import Mask, read_mask
from azulejo.files.png import Picture, write_png
from azulejo.files.samples import read_samples, write_samples
from azulejo.geometry import quads, warp
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.samples import WeightsInUse
from azulejo.steps.tile import AlignedTile, read_tiles
from azulejo.strict import Strict, is_none

_VIEW_SIDE = 384


class Restoration(Strict):
    reference: str
    folder: str
    prompt: str
    seed: int
    sampling: Sampling
    size: int
    # The hash of each tile's mask.
    masks: dict[str, str | None]
    lora: WeightsInUse | None = Field(default=None, exclude_if=is_none)
    models: dict[str, str]


def run(
    settings: Restoration, work: Workspace, tiles: list[Path], photos: dict[str, Path], masks: dict[str, Path]
) -> Done:
    adapter_hash = digest.of_file(work.weights) if work.weights else None
    key = restoration_key(work.key, adapter_hash, work.model_identities.values())
    invent = partial(_invent, settings, work)
    entry = work.store.cached(key, partial(_restore, settings, read_tiles(tiles), photos, masks, invent))
    return Done(entry.show_all(work.results / settings.folder), entry.seal.data)


STEP = Step(
    "restore",
    run,
    Restoration,
    takes_gpu=True,
    # For the photo, at the size limit.
    memory_mb=2000,
    model_memory="model_memory_mb",
    seconds_per_unit=None,
    when_outdated="are removed",
)


def restoration_key(job_key: str, adapter_hash: str | None, models: Iterable[str]) -> str:
    """A job's key says neither which commit of a model was downloaded, nor what its LoRA's training came to."""
    commits = sorted(model for model in models if "@" in model)
    return f"restorations/{digest.of_data([job_key, adapter_hash, commits])}"


def _restore(
    settings: Restoration,
    tiles: dict[str, AlignedTile],
    photos: dict[str, Path],
    masks: dict[str, Path],
    invent: Callable[[Picture, Mask], Picture],
    folder: Path,
) -> dict[str, Any]:
    from azulejo.diffusion.restoration import MAP_COLOURS, restore_in_photo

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
    for view, picture in views.items():
        write_png(folder / f"{view}.png", warp.rectify(picture, quad, quads.bucket(aspect, _VIEW_SIDE)))
    write_samples(folder / "photo.png", restored)
    write_png(folder / "photo.map.png", MAP_COLOURS[origins])
    _, copied, invented = np.bincount(origins.ravel(), minlength=3).tolist()
    counts = {"copied": copied, "invented": invented, "outside": int(lost.sum()) - copied - invented}
    return {"reference": name, "folder": settings.folder, **counts}


def _invent(settings: Restoration, work: Workspace, picture: Picture, unknown: Mask) -> Picture:
    from azulejo.diffusion.inpainting import inpaint
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import adapted_backbone

    prompt = with_trigger(settings.lora.trigger if settings.lora else "", settings.prompt)
    with device_of(work.machine, work.effort) as device:
        backbone = adapted_backbone(work.model_paths, device, work.machine.half_precision, work.weights)
        return inpaint(backbone, prompt, settings.sampling, settings.size, settings.seed, picture, unknown)
