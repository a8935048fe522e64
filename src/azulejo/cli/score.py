"""`azulejo score`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from azulejo.cli import options
from azulejo.collection.inventory import Inventory
from azulejo.collection.sources.folder import photos_in
from azulejo.errors import InputError
from azulejo.files.photos import photo_size, read_photo
from azulejo.files.png import Picture
from azulejo.files.tables import read_parquet, write_csv, write_parquet
from azulejo.geometry import tolerant
from azulejo.geometry.laying import default_laying
from azulejo.geometry.quads import SQUARE_TOLERANCE
from azulejo.metrics.csci import csci_table
from azulejo.metrics.distances import add_distances
from azulejo.metrics.outside import at_common_size
from azulejo.metrics.space import Space, fit_space, load_space
from azulejo.metrics.summary import summarise
from azulejo.report import study_figures
from azulejo.report.style import Look
from azulejo.steps.contract import Effort, Machine
from azulejo.steps.features import embed_all
from azulejo.steps.measures import Request, measure_all

_DEFAULT_ENCODER = "facebook/dinov2-small"
_MAX_SIDE = 2048
# In the backbone column, which tells the command's tables from a study's.
_NO_BACKBONE = "unknown"
_BESIDE = ("_csci.csv", "_figure3.pdf", "_figure3.png", "_figure4.pdf", "_figure4.png")


def score_images(
    sources: list[Path],
    reference: Path,
    out: Path,
    space_file: Path | None,
    symmetry: str,
    laying: str,
    task: str,
    encoder: str | None,
) -> None:
    paths = list(
        dict.fromkeys(path for source in sources for path in (photos_in(source) if source.is_dir() else [source]))
    )
    if not paths or out.suffix != ".parquet":
        raise InputError("give at least one image, and an --out that ends in .parquet")
    options.refuse_to_overwrite([out, *(out.with_name(out.stem + ending) for ending in _BESIDE)], _scored_before(out))
    symmetry, laying, space = (
        options.word("symmetry", symmetry),
        options.word("laying", laying),
        load_space(space_file) if space_file else None,
    )
    tile = _reference(reference, paths, space)
    height, width = tile.shape[:2]
    options.require_fit(symmetry, laying, tile.shape)
    group = tolerant.settle(tolerant.move_scores(tile), symmetry)
    laying, side = laying or default_laying(group, width == height), round((width * height) ** 0.5)
    pictures = [
        at_common_size(
            read_photo(path), (width, height) if task == "img2img" or _same_shape(path, tile) else side, str(path)
        )
        for path in paths
    ]
    encoder = encoder or (
        space.encoder_identity
        if space and "@" in space.encoder_identity
        else space.encoder
        if space
        else _DEFAULT_ENCODER
    )
    named = dict(zip(["", *map(str, paths)], [tile, *pictures], strict=True))
    requests = [Request("", group, laying), *(Request(str(path), group, laying, task) for path in paths)]
    own, *features = (
        measured | embedded
        for measured, embedded in zip(
            measure_all(requests, named.__getitem__), _embed(named, encoder, space), strict=True
        )
    )
    real = {"reference": reference.stem, "design": "", "domain": "", "role": "reference", **own}
    tiles = pd.DataFrame([real], [reference.stem])
    shared = {
        "task": task,
        "reference": reference.stem,
        "strength": np.nan,
        "prompt": "",
        "seed": None,
        "run": 0,
        "lora": "",
        "group": group,
        "laying": laying,
    }
    rows = [
        {"image": str(path), "method": path.resolve().parent.name, **shared, **row}
        for path, row in zip(paths, features, strict=True)
    ]
    _write(
        pd.DataFrame(rows).astype({"seed": "Int64"}),
        tiles,
        space or fit_space(tiles, [1, 1, 1], encoder, "", side),
        encoder,
        out,
    )
    print(f"Scored {len(paths)} images at {width} x {height} px, by the group {group}: {out}")
    if not space:
        print(
            "texture_dist, style_dist and CSCI are empty: they need a style space (--space RESULTS/style_space.json).",
            file=sys.stderr,
        )
    elif task == "text2img":
        print(
            "CSCI is empty: in text2img it needs held-out tiles, so add the folder as a method of a study.",
            file=sys.stderr,
        )


def _scored_before(out: Path) -> bool:
    try:
        return set(read_parquet(out)["backbone"]) == {_NO_BACKBONE}
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _reference(path: Path, images: list[Path], space: Space | None) -> Picture:
    """At the space's size or, without one, at that of the smallest picture: enlarging would blur it."""
    tile = read_photo(path)
    least = min(_MAX_SIDE**2, *(int(np.prod(photo_size(image))) for image in images))
    if not space and tile.shape[0] * tile.shape[1] <= least:
        fitted = tile if tile.shape[0] == tile.shape[1] else _squared(tile, path)
    else:
        fitted = at_common_size(_squared(tile, path), space.size if space else round(least**0.5), str(path))
    if min(fitted.shape[:2]) < 16:
        raise InputError("pictures under 16 px a side cannot be scored")
    return fitted


def _squared(tile: Picture, path: Path) -> Picture:
    """A tile cropped by hand is never quite square."""
    short, long = sorted(tile.shape[:2])
    return at_common_size(tile, (short, short), str(path)) if long < SQUARE_TOLERANCE * short else tile


def _same_shape(path: Path, tile: Picture) -> bool:
    width, height = photo_size(path)
    return width * tile.shape[0] == height * tile.shape[1]


def _embed(pictures: dict[str, Picture], encoder: str, space: Space | None) -> list[dict[str, Any]]:
    try:
        folder = options.model_folder(encoder, "encoder")
    except InputError as error:
        if space:
            raise
        print(f"semantic_dist is empty: {error}", file=sys.stderr)
        return [{"semantic": np.zeros(1)}] * len(pictures)
    if space:
        identity = (
            Inventory().hash(folder)[:12] if Path(encoder).is_dir() else f"{encoder.partition('@')[0]}@{folder.name}"
        )
        if identity != space.encoder_identity:
            raise InputError(
                f"the style space was fitted with the encoder {space.encoder}, not {encoder}; give that one as"
                " --encoder"
            )
    return embed_all(list(pictures), pictures.__getitem__, folder, Machine(), Effort())


def _write(images: pd.DataFrame, tiles: pd.DataFrame, space: Space, encoder: str, out: Path) -> None:
    labels = {"backbone": _NO_BACKBONE, "encoder": encoder}
    stamp = labels | {"space": space.id if space.usable else "none"}
    metrics = add_distances(images, tiles, space, {}).assign(**stamp)
    if not tiles["semantic"].iloc[0].any():
        metrics["semantic_dist"] = np.nan
    write_parquet(out, metrics)
    csci, summary = csci_table(metrics, space).assign(**stamp), summarise(metrics, space.tau)
    look = Look.of([{"name": name} for name in metrics["method"].unique()], labels, stamp["space"])
    write_csv(out.with_name(f"{out.stem}_csci.csv"), csci)
    look.save(study_figures.csci_bars(summary, csci, look), out.with_name(f"{out.stem}_figure3"))
    look.save(
        study_figures.measure_panels(summary, tiles, metrics["task"].iloc[0], look),
        out.with_name(f"{out.stem}_figure4"),
    )
