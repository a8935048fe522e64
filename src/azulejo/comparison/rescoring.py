"""The features of both runs' pictures, at one size and from one encoder. Stored ones are taken where they hold."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import pandas as pd

from azulejo.comparison.pairing import Pairing
from azulejo.comparison.run import Run
from azulejo.files import digest
from azulejo.files.masks import Mask
from azulejo.files.paths import slug
from azulejo.files.png import Picture
from azulejo.metrics.outside import at_common_size
from azulejo.metrics.requests import Request, measure_all
from azulejo.metrics.space import Space
from azulejo.versions import result_version

Embed = Callable[[Sequence[str], Callable[[str], Picture]], list[dict[str, Any]]]


def features(runs: dict[str, Run], pairing: Pairing, space: Space, embed: Embed) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of the images, with their `side`, and of the held-out tiles."""
    pairs, tiles = pairing.pairs, pairing.tiles
    images = pd.concat([pairs.drop(columns=list(runs)).assign(side=side, image=pairs[side]) for side in runs])
    images = images.join(tiles[["group", "laying"]], on="reference")
    real = tiles[["image", "group", "laying"]].reset_index().assign(side="B", task="")
    wanted = pd.concat([images, real], ignore_index=True)
    wanted["name"] = wanted["side"] + wanted["image"]

    def read(name: str) -> Picture:
        run = runs[name[0]]
        picture = run.picture(name[1:])
        return picture if run.space.size == space.size else at_common_size(picture, space.size, name[1:])

    wanted["picture"] = [digest.of_picture(read(name)) for name in wanted["name"]]
    measured = _stored_measures(runs, wanted, space)
    if measured is None:
        references = "B" + wanted["reference"].map(tiles["image"]).fillna("")
        requests = map(Request, wanted["name"], wanted["group"], wanted["laying"], wanted["task"], references)
        intact = {
            f"B{image}": mask
            for name, image in tiles["image"].items()
            if (mask := _intact(runs["B"], str(name), read(f"B{image}"))) is not None
        }
        measured = pd.DataFrame(measure_all(list(requests), read, intact))
    known: dict[str, Any] = {}
    for run in (run for run in runs.values() if run.space.encoder_identity == space.encoder_identity):
        known |= run.stored("features").set_index("picture")["semantic"].to_dict()
    if len(new := wanted[~wanted["picture"].isin(known)].drop_duplicates("picture")):
        known |= zip(new["picture"], (row["semantic"] for row in embed(list(new["name"]), read)), strict=True)
    table = wanted.drop(columns="name").join(measured).assign(semantic=[known[own] for own in wanted["picture"]])
    real = (
        table[len(images) :]
        .set_index("id")
        .dropna(axis=1, how="all")
        .join(tiles[["design", "domain", "motif", "role"]])
    )
    return table[: len(images)].drop(columns="id").astype({"joined": bool, "run": int}).assign(lora=""), real


def _stored_measures(runs: dict[str, Run], wanted: pd.DataFrame, space: Space) -> pd.DataFrame | None:
    """None unless both runs measured all of these as this release would."""
    code = result_version("azulejo.steps.measures")
    if any(run.space.size != space.size or run.provenance["code"].get("measures") != code for run in runs.values()):
        return None
    keys = ["side", "image", "picture", "group", "laying"]
    stored = pd.concat([run.stored("measures").assign(side=side) for side, run in runs.items()])
    found = wanted[keys].merge(stored.drop_duplicates(keys), "left")
    own = [name for run in runs.values() for name in run.config.get("measures", ())]
    measures = found.columns.difference([*wanted.columns, *own, "stamp", "lora"], sort=False)
    return None if found["valid"].isna().any() else found[measures].astype({"valid": bool})


def _intact(run: Run, reference: str, tile: Picture) -> Mask | None:
    mask = f"restored/{slug(reference)}/mask.png"
    if not (run.folder / mask).exists():
        return None
    lost: Mask = cv2.resize(run.picture(mask)[..., 0], tile.shape[1::-1], interpolation=cv2.INTER_AREA) > 0
    return ~lost
