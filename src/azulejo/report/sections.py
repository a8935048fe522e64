"""Sections of the report as plain data: the parts that experiments build theirs from, and the user study's."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from azulejo.report import tables

Section = dict[str, Any]


def rating_page(questions: Sequence[Mapping[str, Any]]) -> Section:
    checks = sum(question["reference"] in question["options"] for question in questions)
    text = [
        "No ratings have been analysed. Send each rater the page below, which is one file and works offline. "
        "Put the files that they send back in a folder, and name it as user_study.responses in the config."
    ]
    counts = {
        "Choices": [sum(len(question["options"]) == 2 for question in questions) - checks],
        "Ratings": [sum(len(question["options"]) == 1 for question in questions)],
    }
    table = tables.shown("questions", "Questions on the page", counts | {"Attention checks": [checks]})
    return section("user_study", "User study", text, {}, [table]) | {
        "links": {"experiments/user_study/rate.html": "The rating page"}
    }


def ratings(
    between: pd.DataFrame, agreement: pd.DataFrame, space: Mapping[str, Any], inattentive: int, simulated: bool
) -> Section:
    mark = "SIMULATED. " if simulated else ""
    fitted = dict(
        zip(
            ("Texture", "Colour", "Semantic", "Tau"),
            ([value] for value in (*space["weights"], space["tau"])),
            strict=True,
        )
    )
    raters = {
        "Answers": between["answers"],
        "Count": between["count"],
        "Raters": between["raters"],
        "Krippendorff's alpha": between["alpha"],
    }
    distances = {
        "Distance": agreement["distance"],
        "Statistic": agreement["statistic"],
        "Mean [95%]": tables.intervals(agreement),
    }
    shown = [
        tables.shown("raters", f"{mark}Agreement between raters", raters),
        tables.shown("agreement", f"{mark}Agreement with each distance", distances),
        tables.shown("fitted", f"{mark}Fitted weights and scale", fitted),
    ]
    text = [
        (
            "These raters are simulated. The numbers test the analysis, and are not findings."
            if simulated
            else (
                "To score with the fitted space, copy fitted_space.json out of the results and name it as style.space"
                " in the config."
            )
        ),
        (
            f"Raters left out for a missed attention check: {inattentive}. Held-out rows predict each answer without"
            " its rater and without its tile."
        ),
    ]
    made = section(
        "user_study",
        "User study (simulated)" if simulated else "User study",
        text,
        {"agreement": f"{mark}How well each distance predicts the answers."},
        shown,
    )
    return made | {
        "links": {
            "experiments/user_study/rate.html": "The rating page",
            "experiments/user_study/fitted_space.json": "fitted_space.json",
        }
    }


def section(
    name: str, title: str, text: Sequence[str], figures: Mapping[str, str], shown: Sequence[tables.Table]
) -> Section:
    """`figures` maps the stem of each saved figure to its caption."""
    placed = [[f"experiments/{name}/{stem}", caption] for stem, caption in figures.items()]
    return {
        "id": name,
        "title": title,
        "text": [line for line in text if line],
        "figures": placed,
        "tables": list(shown),
        "strips": [],
        "links": {},
    }


def strip(title: str, text: str, images: pd.DataFrame, captions: "pd.Series[Any]") -> dict[str, Any]:
    return {
        "title": title,
        "text": text,
        "images": [[image, str(caption)] for image, caption in zip(images["image"], captions, strict=True)],
    }


def invalid_remark(metrics: pd.DataFrame) -> str:
    count = (~metrics["valid"]).sum()
    return f"{count} of {len(metrics)} images are black or flat, and are in no mean." if count else ""
