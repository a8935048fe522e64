"""Restore a photo's losses: from the wall around them, or else from a tile's counterparts and copies."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from azulejo.collection.align import Photo
from azulejo.diffusion.settings import Sampling, with_trigger
from azulejo.files import digest
from azulejo.files.masks import Mask, read_mask
from azulejo.files.origins import MAP_COLOURS, Origins
from azulejo.files.png import Picture, write_png
from azulejo.files.samples import Samples, read_samples, write_samples
from azulejo.geometry import quads, warp
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.samples import WeightsInUse
from azulejo.steps.tile import AlignedTile, read_tiles
from azulejo.strict import Strict, is_none

if TYPE_CHECKING:
    from azulejo.walls.survey import Survey

# Of the pictures in the report.
_TILE_SIDE, _WALL_SIDE = 384, 900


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
    from azulejo.walls.survey import wall_around

    name, aligned = settings.reference, read_tiles(tiles)
    samples = read_samples(photos[name])
    lost = read_mask(masks[name], samples.values.shape[:2])
    wall, adapter_hash = wall_around(samples.as_picture(), lost), digest.of_file(work.weights) if work.weights else None

    def make(folder: Path) -> dict[str, Any]:
        if wall:
            return _of_wall(samples, lost, wall, folder)
        others = [other for other in photos if other != name and not aligned[other].set_aside]
        copies = [(aligned[other], photos[other], masks.get(other)) for other in others]
        return _of_tile(samples, lost, aligned[name], copies, partial(_invent, settings, work), folder)

    # Each kind of loss is filled in its own way.
    kind = "-wall" if wall else "-rim" if _reaches_the_rim(lost, aligned[name]) else ""
    entry = work.store.cached(restoration_key(work.key, adapter_hash, work.model_identities.values()) + kind, make)
    return Done(
        entry.show_all(work.results / settings.folder), entry.seal.data | {"reference": name, "folder": settings.folder}
    )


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


def _reaches_the_rim(lost: Mask, tile: AlignedTile) -> bool:
    """Where a counterpart that is out of line ends before the tile does."""
    upright = warp.rectify(lost.astype(np.uint8) * 255, np.array(tile.corners), (64, 64)) > 0
    return bool(upright.sum() > upright[6:-6, 6:-6].sum())


def _of_wall(samples: Samples, lost: Mask, wall: "Survey", folder: Path) -> dict[str, Any]:
    from azulejo.walls.order import write_order
    from azulejo.walls.restoring import filled_wall

    result, size = filled_wall(samples.colours(), lost, wall), (lost.shape[1], lost.shape[0])
    view = partial(warp.resize, size=warp.within(size, _WALL_SIDE))
    counts = _write(samples, samples.with_colours(lost, result.colours), lost, result.origins, view, folder)
    return counts | {"order": write_order(result.order, folder / "order.csv", "design-") if result.order else []}


def _of_tile(
    samples: Samples,
    lost: Mask,
    tile: AlignedTile,
    copies: list[tuple[AlignedTile, Path, Path | None]],
    invent: Callable[[Picture, Mask], Picture],
    folder: Path,
) -> dict[str, Any]:
    """Each copy comes with its photo and its mask."""
    from azulejo.diffusion.restoration import restore_in_photo

    quad, aspect, cut = np.array(tile.corners), np.divide(*tile.size), []
    size = quads.bucket(aspect, round(float(quads.sides(quad).mean())))
    for copy, photo, mask in copies:
        source, corners = Photo(photo), np.array(copy.corners)
        damage = read_mask(mask, source.size[::-1]) if mask else np.zeros(source.size[::-1], bool)
        cut.append((source.cut(corners, size), warp.rectify(damage.astype(np.uint8) * 255, corners, size) > 0))
    restored, origins = restore_in_photo(samples, lost, quad, size, tile.group, cut, invent)
    view = partial(warp.rectify, quad=quad, size=quads.bucket(aspect, _TILE_SIDE))
    return _write(samples, restored, lost, origins, view, folder)


def _write(
    before: Samples, after: Samples, lost: Mask, origins: Origins, view: Callable[[Picture], Picture], folder: Path
) -> dict[str, Any]:
    """The photo, its map, and the report's views of them. Returns the counts of lost pixels by their fate."""
    pictures = {"before": before.as_picture(), "after": after.as_picture(), "origins": MAP_COLOURS[origins]}
    for name, picture in (pictures | {"mask": np.dstack([lost.astype(np.uint8) * 255] * 3)}).items():
        write_png(folder / f"{name}.png", view(picture))
    write_samples(folder / "photo.png", after)
    write_png(folder / "photo.map.png", MAP_COLOURS[origins])
    _, copied, invented = np.bincount(origins.ravel(), minlength=3).tolist()
    return {"copied": copied, "invented": invented, "outside": int(lost.sum()) - copied - invented}


def _invent(settings: Restoration, work: Workspace, picture: Picture, unknown: Mask) -> Picture:
    from azulejo.diffusion.inpainting import inpaint
    from azulejo.steps.device import device_of
    from azulejo.steps.loading import adapted_backbone

    prompt = with_trigger(settings.lora.trigger if settings.lora else "", settings.prompt)
    with device_of(work.machine, work.effort) as device:
        backbone = adapted_backbone(work.model_paths, device, work.machine.half_precision, work.weights)
        return inpaint(backbone, prompt, settings.sampling, settings.size, settings.seed, picture, unknown)
