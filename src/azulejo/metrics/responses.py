"""Reading raters' answers: response files of the rating page, and earlier ratings as sheets."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files import photos
from azulejo.files.folders import is_clutter, visible_files
from azulejo.files.spreadsheet import read_table, read_text

FORMAT_VERSION = 1
SUFFIXES = (".json", ".csv", ".tsv", ".xlsx")
TOP_RATING = 5


@dataclass(frozen=True)
class Answer:
    """A rating of `first` from 0 to 1 or, where there is a `second`, 1 if `first` was chosen and 0 if not.

    Pictures are ids from the rating page, tile ids, or paths relative to `source`.
    """

    source: Path
    rater: str
    reference: str
    first: str
    second: str
    value: float
    check: bool = False
    simulated: bool = False


def response_files(folder: Path) -> list[Path]:
    files = [folder] if folder.is_file() else [path for path in sorted(folder.iterdir()) if not is_clutter(path)]
    found = [path for path in files if path.suffix.lower() in SUFFIXES]
    if not found:
        raise InputError(f"{folder} holds no response files (JSON, CSV, TSV or xlsx); add some or unset the key")
    return found


def unread_files(folder: Path) -> list[Path]:
    """What lies in the folder or below it, and is neither among its `response_files` nor a picture."""
    read = response_files(folder)
    return [path for path in visible_files(folder) if path not in read and path.suffix.lower() not in photos.SUFFIXES]


def read_answers(folder: Path) -> list[Answer]:
    """A rater's answer to one question counts once, as in the file that they saved last."""
    answers: dict[tuple[str, str, frozenset[str]], Answer] = {}
    for path in sorted(response_files(folder), key=_saved_at):
        for answer in _from_page(path) if path.suffix.lower() == ".json" else _from_sheet(path):
            answers[answer.rater, answer.reference, frozenset((answer.first, answer.second))] = answer
    return [answer for answer in answers.values() if answer.check or not math.isnan(answer.value)]


def _saved_at(path: Path) -> str:
    found = re.search(r'"saved": ?"([^"]+)"', read_text(path)) if path.suffix.lower() == ".json" else None
    return found[1] if found else ""


def _from_page(path: Path) -> list[Answer]:
    try:
        content = json.loads(read_text(path))
        if content["format"] > FORMAT_VERSION:
            raise InputError(f"{path} is from a later azulejo; upgrade to read it")
        return [
            Answer(
                path,
                str(content["rater"]),
                entry["reference"],
                entry["options"][0],
                "".join(entry["options"][1:]),
                _value(entry),
                check=entry["reference"] in entry["options"],
                simulated=bool(content.get("simulated")),
            )
            for entry in (*content["answers"], *content.get("unsure", ()))
        ]
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise InputError(
            f"{path} is not a response file of the rating page ({error!r}); move it out of the folder"
        ) from None


def _value(entry: dict[str, Any]) -> float:
    """NaN where the rater could not tell, which takes back an earlier answer and misses an attention check."""
    if entry.get("unsure"):
        return math.nan
    return float(1 - entry["options"].index(entry["chosen"])) if "chosen" in entry else _rating(str(entry["rating"]))


def _from_sheet(path: Path) -> Iterator[Answer]:
    lines = read_table(path, lambda cells: {"rater", "reference"} <= set(map(_column, cells)))
    if not lines:
        raise InputError(f"{path} has no header with 'rater' and 'reference'; see docs/experiments.md for the columns")
    header = [_column(cell) for cell in lines[0][1]]
    for number, cells in lines[1:]:
        row = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
        simulated = row.get("simulated", "no").lower() not in ("no", "false", "0")
        try:
            if any(cells[len(header) :]):
                raise ValueError("there are more cells than the header has")
            if "rating" in row or ("image" in row and "choice" not in row):
                pictures, value = (row["image"], ""), _rating(row["rating"])
            elif row["choice"].lower() in ("a", "b"):
                pictures, value = (row["image_a"], row["image_b"]), float(row["choice"].lower() == "a")
            else:
                raise ValueError(f"choice '{row['choice']}' is neither a nor b")
            rater = " ".join(unicodedata.normalize("NFKC", row["rater"]).casefold().split())
            yield Answer(path, rater, row["reference"], *pictures, value, simulated=simulated)
        except KeyError as error:
            raise InputError(
                f"{path}, row {number}: {error} is empty; give image and rating, or image_a, image_b and choice"
            ) from None
        except ValueError as error:
            raise InputError(f"{path}, row {number}: {error}; correct it") from None


def _column(title: str) -> str:
    return "_".join(title.lower().split())


def _rating(text: str) -> float:
    rating = float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d*)?", text) else 0
    if not 1 <= rating <= TOP_RATING:
        raise ValueError(f"rating '{text}' is not a number from 1 to {TOP_RATING}")
    return (rating - 1) / (TOP_RATING - 1)
