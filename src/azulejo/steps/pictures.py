"""The pictures that a job measures or embeds, and a table of them that is brought up to date, never redone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files import digest
from azulejo.files.manifest import read_manifest
from azulejo.files.store import Bundle, Store
from azulejo.files.tables import read_parquet, write_parquet
from azulejo.steps.tile import Tile

Row = dict[str, Any]


def listed_pictures(images: list[Path], tiles: dict[str, Tile]) -> list[Row]:
    """The labels of the images in these manifests or, with none given, of the real tiles in use."""
    if images:
        return [image for manifest in images for image in read_manifest(manifest).data["images"]]
    usable = {name: tile for name, tile in sorted(tiles.items()) if not tile.set_aside}
    return [{"id": name, "image": tile.image, "picture": tile.picture} for name, tile in usable.items()]


def update_table(
    table: Path, results: Path, labels: list[Row], stamps: list[str], work_out: Callable[[list[int]], list[Row]]
) -> Bundle:
    """Write a row per label, and return the store's copy. `work_out` gets the rows whose stamps that copy lacked."""
    copy = Store(results).bundle("features", digest.of_data(table.relative_to(results).as_posix()))
    earlier = read_parquet(copy.folder / table.name).to_dict("records") if copy.intact() else []
    known: dict[str, Any] = {row["stamp"]: row for row in earlier}
    if missing := {stamp: at for at, stamp in enumerate(stamps) if stamp not in known}:
        known |= zip(missing, work_out(list(missing.values())), strict=True)
    print(f"Worked out {len(missing)} of {len(stamps)} rows")
    rows = [{**label, **known[stamp], **label, "stamp": stamp} for stamp, label in zip(stamps, labels, strict=True)]
    copy.seal([write_parquet(table, pd.DataFrame(rows))])
    return copy
