"""Join the sheet with what alignment found, and clear away the tiles that left the sheet."""

import pandas as pd

from azulejo.files import paths
from azulejo.files.png import stored_settings
from azulejo.files.tables import read_parquet, write_parquet
from azulejo.geometry.laying import default_laying
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    found = pd.DataFrame.from_dict(work.tiles, orient="index").drop(columns="picture")
    found[["width", "height"]] = found.pop("size").to_list()
    found["corners"] = [
        " ".join(f"{value:.10g}" for point in corners for value in point) for corners in found["corners"]
    ]
    sheet = read_parquet(work.verified(paths.ANNOTATIONS)).drop(columns="corners")
    table = sheet.join(found, on="id", suffixes=("_in_sheet", ""))
    table["role"] = table["role"].mask(table.pop("set_aside").ne(False), "review")
    table["laying"] = [
        row.laying or default_laying(str(row.group), row.width == row.height) if row.role != "review" else ""
        for row in table.itertuples()
    ]
    current = {f"{name}.png".casefold() for name in work.tiles}
    for path in (work.results / "tiles").glob("*.png"):
        if path.name.casefold() not in current and "stamp" in stored_settings(path):
            path.unlink()
    return [write_parquet(work.results / "tiles.parquet", table)], {}
