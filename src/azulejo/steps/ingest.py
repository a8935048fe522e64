"""Write the checked sheet as Parquet, and claim the results folder for this backbone."""

import pandas as pd

from azulejo.files import paths
from azulejo.files.atomic import write_json
from azulejo.files.tables import write_parquet
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    rows = work.settings["rows"]
    table = pd.DataFrame(rows).drop(columns="extra").rename(columns={"image": "photo"})
    table["corners"] = [
        " ".join(f"{value:.10g}" for point in row["corners"] for value in point)
        if isinstance(row["corners"], list)
        else row["corners"]
        for row in rows
    ]
    extra = pd.DataFrame([row["extra"] for row in rows]).sort_index(axis=1)
    files = [
        write_json(work.results / paths.CLAIM, work.settings["claim"]),
        write_parquet(work.results / paths.ANNOTATIONS, table.join(extra, suffixes=("", "_in_sheet"))),
    ]
    return files, {"photos": {row["id"]: row["photo_hash"] for row in rows}}
