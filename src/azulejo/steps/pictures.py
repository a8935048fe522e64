"""The pictures that a job measures or embeds, and a table of them for which only the new ones are worked out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.store import Entry, Store
from azulejo.files.tables import read_parquet, write_parquet
from azulejo.steps.tile import AlignedTile

Row = dict[str, Any]
_KIND, _ROWS = "features", "rows.parquet"


def listed_pictures(images: list[Path], tiles: dict[str, AlignedTile]) -> list[Row]:
    """The labels of the images in these manifests or, with none given, of the real tiles in use."""
    if images:
        return [image for manifest in images for image in read_manifest(manifest).data["images"]]
    usable = {name: tile for name, tile in sorted(tiles.items()) if not tile.set_aside}
    return [{"id": name, "image": tile.image, "picture": tile.picture} for name, tile in usable.items()]


def write_table(
    table: Path, store: Store, labels: list[Row], stamps: list[str], work_out: Callable[[list[int]], list[Row]]
) -> None:
    """Write a row per label. A stamp is a digest of all that decides a row; `work_out` gets the places of new ones.

    The rows that one job works out share an entry of the store.
    """
    known: dict[str, Any] = {}
    missing = {stamp: place for place, stamp in enumerate(stamps)}

    def take(entry: Entry) -> None:
        known.update(zip(entry.seal.data["stamps"], read_parquet(entry.folder / _ROWS).to_dict("records"), strict=True))

    def make(folder: Path) -> dict[str, Any]:
        write_parquet(folder / _ROWS, pd.DataFrame(work_out(list(missing.values()))))
        return {"stamps": list(missing)}

    for key, entry in store.entries(_KIND):
        if not missing.keys().isdisjoint(entry.seal.data["stamps"]) and store.find(key):
            take(entry)
            missing = {stamp: place for stamp, place in missing.items() if stamp not in known}
    if missing:
        take(store.cached(f"{_KIND}/{digest.of_data(list(missing))}", make))
    print(f"Worked out {len(missing)} of {len(stamps)} rows")
    rows = [{**label, **known[stamp], **label} for stamp, label in zip(stamps, labels, strict=True)]
    write_parquet(table, pd.DataFrame(rows))
