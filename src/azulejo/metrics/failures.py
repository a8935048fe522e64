"""Tags for the ways in which a generated tile fails, by stated rules that a user can overrule."""

from pathlib import Path

import pandas as pd

from azulejo.errors import InputError
from azulejo.files.spreadsheet import read_table
from azulejo.metrics.settings import FailureRules
from azulejo.metrics.space import Space, typical

TAGS = {name: name.replace("_", " ") for name in FailureRules.model_fields}


def describe(rules: FailureRules) -> dict[str, str]:
    return {
        "diagonal drift": (
            f"the reference is diagonal and the tolerant index is under {rules.diagonal_drift:g} on the better axis"
        ),
        "seam break": f"the seam ratio under the tile's own laying is over {rules.seam_break:g}",
        "wallpaper repetition": f"the strokes correlate over {rules.wallpaper_repetition:g} with a shifted copy",
        "over smoothing": f"detail is under {rules.over_smoothing:g} times the collection's median",
        "off palette": f"the colour distance to the cluster is over {rules.off_palette:g} times that between designs",
    }


def tag(metrics: pd.DataFrame, tiles: pd.DataFrame, space: Space, rules: FailureRules) -> "pd.Series[str]":
    signs = pd.DataFrame(
        {
            "diagonal drift": (metrics["symmetry"] == "diagonal") & (metrics["sym_tolerant"] < rules.diagonal_drift),
            "seam break": metrics["seam_ratio"] > rules.seam_break,
            "wallpaper repetition": metrics["repetition"] > rules.wallpaper_repetition,
            "over smoothing": metrics["detail"] < rules.over_smoothing * typical(tiles, "detail"),
            "off palette": metrics["cluster_color"] > rules.off_palette * space.medians[1],
        }
    )
    return pd.Series([", ".join(signs.columns[row]) for row in signs.to_numpy()], metrics.index)


def read_corrections(path: Path) -> dict[str, str]:
    """Tags by `picture`, an id of the pixels, so that no correction outlives the image that it was made for."""
    lines = read_table(path, lambda cells: {"picture", "tags"} <= {cell.lower() for cell in cells})
    if not lines:
        raise InputError(f"{path} has no header with 'picture' and 'tags'; start from the protocol's failures.csv")
    header = [cell.lower() for cell in lines[0][1]]
    corrections = {}
    for number, cells in lines[1:]:
        row = dict(zip(header, cells, strict=False))
        words = row.get("tags", "").lower().replace(";", ",").replace("_", " ").replace("-", " ")
        tags = {" ".join(word.split()) for word in words.split(",")} - {""}
        if unknown := tags - set(TAGS.values()):
            raise InputError(f"{path}, row {number}: unknown tag '{min(unknown)}'; use {', '.join(TAGS.values())}")
        if not (picture := row.get("picture", "").lower()).startswith("p"):
            raise InputError(f"{path}, row {number}: '{picture}' is no picture id; keep that column as it was")
        corrections[picture] = ", ".join(name for name in TAGS.values() if name in tags)
    return corrections
