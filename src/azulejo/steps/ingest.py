"""Write the checked sheet as Parquet."""

from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files.tables import write_parquet
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.strict import Strict


class Sheet(Strict):
    rows: list[dict[str, Any]]


def run(settings: Sheet, work: Workspace, annotations: Path) -> Done:
    rows = settings.rows
    table = pd.DataFrame(rows).drop(columns="extra").rename(columns={"image": "photo"})
    table["corners"] = [as_cell(row["corners"]) if isinstance(row["corners"], list) else row["corners"] for row in rows]
    extra = pd.DataFrame([row["extra"] for row in rows]).sort_index(axis=1)
    write_parquet(annotations, table.join(extra, suffixes=("", "_in_sheet")))
    return Done([annotations], {"photos": {row["id"]: row["photo_hash"] for row in rows}})


STEP = Step("ingest", run, Sheet)


def as_cell(corners: list[list[float]]) -> str:
    return " ".join(f"{value:.10g}" for point in corners for value in point)
