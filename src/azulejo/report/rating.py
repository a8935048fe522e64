"""The blinded rating page. It names pictures by their pixels, and says nothing of methods."""

import base64
import io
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


def choose_questions(
    metrics: pd.DataFrame, tiles: pd.DataFrame, choices: int, ratings: int
) -> tuple[list[Question], pd.DataFrame]:
    """The same questions for every rater, and the key to their pictures.

    A choice sets two methods against each other on one reference and seed. The tile to compare with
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
    rivals = [
        own for _, own in images.groupby(["task", "reference", "seed"], dropna=False) if own["method"].nunique() > 1
    ] or [images]
    questions: dict[str, Question] = {}
    for number in range(choices + ratings):
        pool = rivals[rng.integers(len(rivals))]
        options = pool.sample(frac=1, random_state=rng).drop_duplicates("method" if len(rivals) > 1 else "picture")[
            "picture"
        ]
        _add(
            questions, targets["picture"].iloc[number % len(targets)], options[: 2 if number < choices else 1].to_list()
        )
    # An attention check offers the tile itself, beside the image that is least like any of them.
    unlike = images.sort_values("style_dist", ascending=False)["picture"]
    for number in range(_CHECKS):
        target = targets["picture"].iloc[number % len(targets)]
        _add(questions, target, [target, unlike.iloc[number % len(unlike)]])
    used = {name for question in questions.values() for name in (question["reference"], *question["options"])}
    real = targets.assign(method="real", reference=targets.index)
    key = pd.concat([real, images])[["picture", "image", "task", "method", "reference", "seed"]]
    return list(questions.values()), key[key["picture"].isin(used)].drop_duplicates("picture").astype({"seed": "Int64"})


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
