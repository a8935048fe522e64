"""A table of features that is brought up to date, never redone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import Picture
from azulejo.files.tables import read_parquet, write_parquet
from azulejo.geometry.laying import default_laying
from azulejo.metrics.measure import Measured, measure
from azulejo.steps.work import Work

_BATCH = 8


def request(image: str, picture: str, tile: dict[str, Any], laying: str, task: str = "") -> dict[str, Any]:
    """How to measure an image: by its reference's group and laying, and against it in img2img."""
    width, height = tile["size"]
    return {
        "image": image,
        "picture": picture,
        "group": tile["group"],
        "any_axis": task == "text2img",
        "laying": laying or default_laying(tile["group"], width == height),
        "reconstructs": (tile["image"], tile["picture"]) if task == "img2img" else None,
    }


def update_table(work: Work, path: Path, labels: list[dict[str, Any]], requests: list[dict[str, Any]]) -> Path:
    """Write the labels beside their features. Rows of the table already there are reused by content."""
    stamps = [digest.of_data([one | {"image": None}, work.code, work.model_identity("encoder")]) for one in requests]
    known = _earlier(path)
    if missing := {stamp: one for stamp, one in zip(stamps, requests, strict=True) if stamp not in known}:
        known |= zip(missing, measure_all(work, list(missing.values()), work.picture), strict=True)
    print(f"Measured {len(missing)} pictures for {len(requests)} rows")
    rows = [
        {**known[stamp], **label, "group": one["group"], "laying": one["laying"], "stamp": stamp}
        for stamp, label, one in zip(stamps, labels, requests, strict=True)
    ]
    order = list(dict.fromkeys([*labels[0], *rows[0]])) if rows else []
    return write_parquet(path, pd.DataFrame(rows, columns=order))


def measure_all(work: Work, requests: list[dict[str, Any]], read: Callable[[str], Picture]) -> list[dict[str, Any]]:
    # Importing these takes seconds, which a job with nothing to do is spared.
    from azulejo.compute import Batches
    from azulejo.metrics.semantic import Encoder
    from azulejo.steps.device import device_of

    references = {
        name: Measured(read(name)) for name in {one["reconstructs"][0] for one in requests if one["reconstructs"]}
    }

    def measure_batch(batch: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        pictures = [read(one["image"]) for one in batch]
        return [
            measure(
                Measured(picture),
                one["group"],
                one["laying"],
                one["reconstructs"] and references[one["reconstructs"][0]],
                one["any_axis"],
            )
            | {"semantic": embedding}
            for one, picture, embedding in zip(batch, pictures, encoder(pictures), strict=True)
        ]

    with device_of(work) as device:
        encoder = Encoder(work.model("encoder"), device)
        return list(Batches(work.context["compute"]["batch_size"] or _BATCH).over(requests, measure_batch))


def _earlier(path: Path) -> dict[str, Any]:
    try:
        return {row["stamp"]: row for row in read_parquet(path).to_dict("records")}
    except (OSError, ValueError, InputError):
        return {}
