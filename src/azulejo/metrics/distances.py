"""Distances in the style space: to the reference, to its cluster, to the training tiles and to each other."""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np
import pandas as pd

from azulejo.metrics.space import MIN_DESIGNS, PARTS, Array, Space, design_shares

MIN_CLUSTER_DESIGNS = 3
# A set of samples with one CSCI. Each training `run` within it is measured by itself.
CELL = ["task", "method", "reference", "strength", "prompt"]
CLUSTER_PARTS = [f"cluster_{part}" for part in PARTS]
INTRA_PARTS = [f"intra_{part}" for part in PARTS]


def cluster_of(tiles: pd.DataFrame, task: str, reference: str) -> pd.DataFrame:
    """The real tiles that samples should resemble: with no reference among `tiles`, which is indexed by id, all."""
    if reference not in tiles.index:
        return tiles
    own = tiles.loc[[reference]]
    if task == "img2img":
        return own
    others = held_out(tiles, own["domain"].item())
    return others[others["design"] != own["design"].item()]


def held_out(tiles: pd.DataFrame, domain: str) -> pd.DataFrame:
    return tiles[(tiles["domain"] == domain) & tiles["role"].isin(["reference", "test"])]


def why_no_csci(space: Space, task: str, cluster: pd.DataFrame) -> str:
    if space.designs < MIN_DESIGNS:
        return f"the style space has {space.designs} designs and needs {MIN_DESIGNS}"
    if not space.usable:
        return "most tiles are alike, so the style space has no scale"
    if task == "text2img" and (designs := cluster["design"].nunique()) < MIN_CLUSTER_DESIGNS:
        return f"the cluster has {designs} held-out designs and needs {MIN_CLUSTER_DESIGNS}"
    return ""


def to_cluster(space: Space, samples: pd.DataFrame, task: str, cluster: pd.DataFrame) -> pd.DataFrame:
    """Each sample's mean distance to the cluster and to the other valid samples, and why none if so."""
    note = why_no_csci(space, task, cluster)
    near, among = np.full((2, len(samples), len(PARTS)), np.nan)
    valid = samples["valid"].to_numpy()
    if not note:
        near = _mean_parts(space, samples, cluster, design_shares(cluster))
    if valid.sum() > 1:
        among[valid] = _mean_parts(space, samples[valid], samples[valid], np.full(valid.sum(), 1 / (valid.sum() - 1)))
    columns = dict(zip(CLUSTER_PARTS + INTRA_PARTS, np.hstack([near, among]).T, strict=True))
    wholes = {"cluster_dist": space.style(near), "intra_dist": space.style(among), "note": note}
    return pd.DataFrame(columns | wholes, samples.index)


def nearest(space: Space, samples: pd.DataFrame, tiles: pd.DataFrame) -> pd.DataFrame:
    """StyleDist to the nearest of `tiles`, and which one that is."""
    if tiles.empty or samples.empty or not space.usable:
        return pd.DataFrame({"nearest_train": np.nan, "nearest_tile": ""}, samples.index)
    found = [(style.min(1), style.argmin(1)) for style in map(space.style, space.parts(samples, tiles))]
    distances, positions = map(np.concatenate, zip(*found, strict=True))
    return pd.DataFrame({"nearest_train": distances, "nearest_tile": tiles.index[positions]}, samples.index)


def add_distances(
    images: pd.DataFrame, tiles: pd.DataFrame, space: Space, trained_on: Mapping[str, list[str]]
) -> pd.DataFrame:
    """The metrics table, from the features of images and tiles. `trained_on` has each LoRA's tile ids."""
    clusters, cells = cache(partial(cluster_of, tiles)), []
    own = np.full((len(images), len(PARTS)), np.nan)
    for reference, places in images.groupby("reference").indices.items():
        if reference in tiles.index:
            own[places] = _mean_parts(space, images.iloc[places], tiles.loc[[reference]], np.ones(1))
    if not space.usable:
        own[:, 0] = np.nan
    direct = pd.DataFrame(own, images.index, [f"{part}_dist" for part in PARTS]).assign(style_dist=space.style(own))
    for (task, _, reference, *_), samples in images.groupby([*CELL, "run"], dropna=False, sort=False):
        cells.append(to_cluster(space, samples, str(task), clusters(task, reference)))
    training = tiles[tiles["role"] == "train"]
    memorised = [
        nearest(space, samples, tiles[tiles.index.isin(trained_on[str(lora)])] if lora in trained_on else training)
        for lora, samples in images.groupby("lora")
    ]
    return (
        images.drop(columns=list(PARTS)).join([pd.concat(cells), direct, pd.concat(memorised)]).assign(space=space.id)
    )


def _mean_parts(space: Space, samples: pd.DataFrame, others: pd.DataFrame, shares: Array) -> Array:
    return np.concatenate([shares @ parts for parts in space.parts(samples, others)])
