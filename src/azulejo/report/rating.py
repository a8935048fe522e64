"""The blinded rating page. It names pictures by their pixels, and says nothing of methods."""

import base64
import io
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from azulejo.errors import InputError
from azulejo.files import digest
from azulejo.files.png import Picture
from azulejo.report.html import write_html
from azulejo.report.labels import CONTROLS

Question = dict[str, Any]
_CHECKS = 3
_TARGETS = 12
_CANDIDATES = 120


def choose_questions(
    metrics: pd.DataFrame, tiles: pd.DataFrame, choices: int, ratings: int
) -> tuple[list[Question], pd.DataFrame]:
    """The same questions for every rater, and the key to their pictures.

    A choice sets images of two methods against each other. The tile to compare with
    runs through the held-out designs, so that a fit can be judged on tiles that it has not seen.
    """
    rng = np.random.default_rng(0)
    images = metrics[metrics["valid"] & ~metrics["method"].isin(CONTROLS)].drop_duplicates("picture")
    if len(images) < 2:
        raise InputError("the rating page needs two different valid images; raise `samples`")
    targets = (
        tiles[tiles["role"].isin(["reference", "test"])]
        .sort_values("role", kind="stable")
        .drop_duplicates("design")
        .head(_TARGETS)
    )
    images = images[~images["picture"].isin(targets["picture"])]
    pairs, shown = _telling_pairs(images, choices, rng), images.sample(frac=1, random_state=rng)
    questions: dict[str, Question] = {}
    for number, options in enumerate([*pairs, *([one] for one in shown["picture"].head(ratings))]):
        _add(questions, targets["picture"].iloc[number % len(targets)], options)
    # An attention check offers the tile itself, beside the image that is least like any of them.
    unlike = images.sort_values("style_dist", ascending=False)["picture"]
    for number in range(_CHECKS):
        target = targets["picture"].iloc[number % len(targets)]
        _add(questions, target, [target, unlike.iloc[number % len(unlike)]])
    used = {name for question in questions.values() for name in (question["reference"], *question["options"])}
    real = targets.assign(method="real", reference=targets.index)
    key = pd.concat([real, images])[["picture", "image", "task", "method", "reference", "seed"]]
    return list(questions.values()), key[key["picture"].isin(used)].drop_duplicates("picture").astype({"seed": "Int64"})


def _telling_pairs(images: pd.DataFrame, count: int, rng: np.random.Generator) -> list[list[str]]:
    """Nobody can choose between near twins, so those come last: two reconstructions of one tile nearly always are."""
    images = images.sample(min(len(images), _CANDIDATES), random_state=rng)
    records = images[["picture", "method", "task", "reference", "seed"]].to_dict("records")
    pairs = list(combinations(records, 2))

    def rank(at: int) -> tuple[bool, bool]:
        one, other = pairs[at]
        same = {key for key in one if str(one[key]) == str(other[key])}
        twins = {"task", "reference"} <= same and (one["task"] == "img2img" or "seed" in same)
        return twins, "method" in same

    return [[one["picture"] for one in pairs[at]] for at in sorted(rng.permutation(len(pairs)), key=rank)[:count]]


def write_page(path: Path, questions: list[Question], pictures: dict[str, Picture], tiles: pd.DataFrame) -> Path:
    study = {
        "id": digest.of_data(questions),
        "questions": questions,
        "pictures": {name: _embedded(picture) for name, picture in pictures.items()},
    }
    credits = sorted(
        {" · ".join(filter(None, row)) for row in tiles[["credit", "license", "source"]].itertuples(index=False)} - {""}
    )
    return write_html(path, "rating.html", study=study, credits=credits)


def _add(questions: dict[str, Question], reference: str, options: list[str]) -> None:
    question = {"reference": reference, "options": sorted(options)}
    questions[digest.of_data(question)] = question


def _embedded(picture: Picture) -> str:
    """Encoded afresh, as the PNG's own metadata names its method."""
    content = io.BytesIO()
    Image.fromarray(picture).save(content, "JPEG", quality=95, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()
