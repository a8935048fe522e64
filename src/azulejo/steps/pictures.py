"""The pictures that a job measures or embeds, and a table of them that is brought up to date, never redone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.store import Store
from azulejo.files.tables import read_parquet, write_parquet
from azulejo.steps.tile import Tile

Row = dict[str, Any]
_ROWS = "rows.parquet"


def listed_pictures(images: list[Path], tiles: dict[str, Tile]) -> list[Row]:
    """The labels of the images in these manifests or, with none given, of the real tiles in use."""
    if images:
        return [image for manifest in images for image in read_manifest(manifest).data["images"]]
    usable = {name: tile for name, tile in sorted(tiles.items()) if not tile.set_aside}
    return [{"id": name, "image": tile.image, "picture": tile.picture} for name, tile in usable.items()]


def update_table(
    table: Path, results: Path, labels: list[Row], stamps: list[str], work_out: Callable[[list[int]], list[Row]]
) -> list[Path]:
    """Write a row per label, and return what holds them in the store. `work_out` gets the rows that it lacked."""
    store, missing = Store(results), {stamp: at for at, stamp in enumerate(stamps)}
    known: dict[str, Any] = {}
    used = []
    for bundle in store.bundles("features"):
        if (seal := bundle.sealed()) and not missing.keys().isdisjoint(seal.data["stamps"]) and bundle.intact():
            known |= zip(seal.data["stamps"], read_parquet(bundle.folder / _ROWS).to_dict("records"), strict=True)
            missing = {stamp: at for stamp, at in missing.items() if stamp not in known}
            used.append(bundle.folder)
    if missing:
        new, bundle = work_out(list(missing.values())), store.bundle("features", digest.of_data(list(missing)))
        bundle.seal([write_parquet(bundle.folder / _ROWS, pd.DataFrame(new))], {"stamps": list(missing)})
        known |= zip(missing, new, strict=True)
        used.append(bundle.folder)
    print(f"Worked out {len(missing)} of {len(stamps)} rows")
    rows = [{**label, **known[stamp], **label} for stamp, label in zip(stamps, labels, strict=True)]
    write_parquet(table, pd.DataFrame(rows))
    return used
