"""`azulejo score`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from azulejo.cli import given_pictures, options
from azulejo.cli.encoding import embed, encoder_name
from azulejo.cli.score_files import ScoreFiles
from azulejo.errors import InputError
from azulejo.files.photos import read_photo
from azulejo.files.png import Picture
from azulejo.geometry import tolerant
from azulejo.geometry.laying import default_laying
from azulejo.metrics.distances import add_distances
from azulejo.metrics.outside import at_common_size
from azulejo.metrics.requests import Request, measure_all
from azulejo.metrics.space import Space, fit_space, load_space

# Stands in the `reference` column where there is none.
_REAL = "the given tiles"


def score_images(
    sources: list[Path],
    reference: Path | None,
    real: Path | None,
    out: Path,
    space_file: Path | None,
    symmetry: str,
    laying: str,
    text2img: bool,
    encoder: str | None,
) -> None:
    if not (reference or real):
        raise InputError("give the tile that the images reconstruct as --reference, or real tiles as --real, or both")
    files, methods = ScoreFiles(out, with_gap=bool(real)), given_pictures.methods_of(sources)
    symmetry, laying = options.word("symmetry", symmetry), options.word("laying", laying)
    space, rows = load_space(space_file) if space_file else None, given_pictures.real_rows(real) if real else []
    area = space.size**2 if space else given_pictures.least_area(methods, rows)
    tile = given_pictures.reference_at(reference, area, enlarge=bool(space)) if reference else None
    task, side = (
        "text2img" if text2img or tile is None else "img2img",
        round((area if tile is None else tile.size / 3) ** 0.5),
    )
    designs = {f"real/{name}": picture for name, picture in given_pictures.one_per_design(rows, side).items()}
    pictures = {str(path): _sample(path, tile, task, side) for path in methods}
    if tile is not None:
        options.require_fit(symmetry, laying, tile.shape)
    shared = None if tile is None else labels_of(tile, symmetry, laying)
    labels = {name: shared or labels_of(picture, symmetry, laying) for name, picture in pictures.items()}
    requests = [Request(name, **own, task=task) for name, own in labels.items()] + list(map(Request, designs))
    pictures |= designs
    if tile is not None and shared:
        pictures[""], requests = tile, [*requests, Request("", **shared)]
    encoder = encoder_name(encoder, space)
    embedded = _embed(pictures, encoder, space, required=bool(space or real))
    found = [one | other for one, other in zip(measure_all(requests, pictures.__getitem__), embedded, strict=True)]
    name = reference.stem if reference else _REAL
    ids = [*designs, *[name] * bool(reference)]
    tiles = pd.DataFrame(found[len(methods) :], ids).assign(reference=ids, design=ids, domain="", role="test")
    images = pd.DataFrame({"image": list(labels), "method": list(methods.values()), "task": task, "reference": name})
    images = images.assign(strength=np.nan, prompt="", seed=pd.array([None] * len(images), "Int64"), run=0, lora="")
    images = images.join([pd.DataFrame(list(labels.values())), pd.DataFrame(found[: len(methods)])])
    space = space or fit_space(tiles.loc[list(designs)] if designs else tiles, [1, 1, 1], encoder, "", side)
    metrics = add_distances(images, tiles, space, {})
    if not embedded[0]["semantic"].any():
        metrics["semantic_dist"] = np.nan
    files.write(metrics, tiles, space, encoder)
    by_group = f", by the group {shared['group']}" if shared else ""
    print(f"Scored {len(methods)} images at {side} px{by_group}: {out}")
    if real:
        print(f"The {len(rows)} real tiles are {len(designs)} designs; each counts once.")
        print(*files.write_gaps(images, tiles.loc[list(designs)], space, encoder), sep="\n")
    elif not space_file:
        remedy = "they need a style space (--space RESULTS/style_space.json), or --real"
        print(f"texture_dist, style_dist and CSCI are empty: {remedy}.", file=sys.stderr)
    elif text2img:
        print("CSCI is empty: in text2img it needs held-out tiles, so give those as --real.", file=sys.stderr)


def _sample(path: Path, tile: Picture | None, task: str, side: int) -> Picture:
    picture = read_photo(path)
    if tile is None or (task == "text2img" and picture.shape[1] * len(tile) != len(picture) * tile.shape[1]):
        return at_common_size(picture, side, str(path))
    return at_common_size(picture, (tile.shape[1], tile.shape[0]), str(path))


def labels_of(picture: Picture, symmetry: str, laying: str) -> dict[str, str]:
    """The group and the laying by which it is measured."""
    group, square = tolerant.settle(tolerant.move_scores(picture), symmetry), picture.shape[0] == picture.shape[1]
    return {
        "group": group,
        "laying": laying if laying and (square or laying != "rotate") else default_laying(group, square),
    }


def _embed(pictures: dict[str, Picture], encoder: str, space: Space | None, required: bool) -> list[dict[str, Any]]:
    try:
        return embed(list(pictures), pictures.__getitem__, encoder, space)
    except InputError as error:
        if required:
            raise
        print(f"semantic_dist is empty: {error}", file=sys.stderr)
        return [{"semantic": np.zeros(1)}] * len(pictures)
