"""What each experiment says in the report, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from azulejo.report import labels, tables

Section = dict[str, Any]
_SHOWN_FAILURES = 12


def noise(summary: pd.DataFrame, metrics: pd.DataFrame) -> Section:
    keys = {"Holds for": summary["reference"].map(labels.scope), "k": summary["strength"]}
    measures = ("ssim", "sym", "seam_ratio", "texture_dist", "detail", "csci")
    figures = {
        "strip": "One seed at every strength.",
        "curves": "Structure, seam and texture against the strength.",
        "trade_off": "What more freedom costs.",
    }
    text = [
        (
            "The strength k is how much noise is put on the input before it is redrawn. Every strength uses the same"
            " seeds."
        ),
        _invalid(metrics),
    ]
    return _section(
        "noise", "Noise study", text, figures, [tables.means("noise", "Means by strength", summary, keys, measures)]
    )


def protocol(
    scores: pd.DataFrame, metrics: pd.DataFrame, prompts: Sequence[str], rules: Mapping[str, str], outdated: int
) -> Section:
    keys = {
        "Symmetry": scores["symmetry"],
        "Holds for": scores["reference"].map(labels.scope),
        "Prompt": scores["template"],
    }
    shares = {tag: metrics["tags"].str.contains(tag).groupby(metrics["method"], sort=False).mean() for tag in rules}
    shown = [
        tables.shown("prompts", "Prompts", {"Number": range(1, len(prompts) + 1), "Prompt": prompts}),
        tables.means("protocol", "CSCI per prompt and overall", scores, keys, ["csci"]),
        tables.shown(
            "failures",
            "Share of images with each tag",
            {
                "Method": metrics["method"].unique(),
                **{tag: share.map("{:.0%}".format) for tag, share in shares.items()},
            },
        ),
    ]
    text = [
        (
            "Each prompt is drawn with the same seeds for every method. The overall CSCI is the geometric mean over"
            " prompts."
        ),
        (
            f"{(metrics['tags'] != metrics['rule_tags']).sum()} images have corrected tags. To correct more, copy"
            " failures.csv out of the results, edit its tags, and name it as protocol.corrections in the config."
        ),
        (
            f"{outdated} rows of the corrections are for images that have since changed, and are not used."
            if outdated
            else ""
        ),
        _invalid(metrics),
    ]
    section = _section(
        "protocol", "Text2img protocol", text, {"csci": "CSCI per prompt and overall, with 95% intervals."}, shown
    )
    for tag, rule in rules.items():
        failed = metrics[metrics["tags"].str.contains(tag)]
        spread = (
            failed.assign(turn=failed.groupby("method").cumcount())
            .sort_values("turn", kind="stable")
            .head(_SHOWN_FAILURES)
        )
        section["strips"].append(
            _strip(
                f"{tag.capitalize()}: {len(failed)} of {len(metrics)}",
                f"Tagged where {rule}.",
                spread,
                spread["method"],
            )
        )
    return section | {"links": {"experiments/protocol/failures.csv": "failures.csv"}}


def motifs(
    summary: pd.DataFrame,
    comparisons: pd.DataFrame,
    metrics: pd.DataFrame,
    tiles: pd.DataFrame,
    narrow: Sequence[str],
    added: Sequence[str],
) -> Section:
    keys = {"Task": summary["task"], "Motif": summary["motif"], "Holds for": summary["reference"].map(labels.scope)}
    gains = comparisons[
        (comparisons["method"] == "wide")
        & (comparisons["baseline"] == "narrow")
        & comparisons["measure"].isin(["cluster_dist", "csci"])
    ]
    shown = [
        tables.means("motifs", "Results by motif", summary, keys, ("ssim", "style_dist", "cluster_dist", "csci")),
        tables.differences(
            "motif-gains", "What the added motifs change", gains, {"Task": gains["task"], "Motif": gains["motif"]}
        ),
    ]
    text = [
        (
            f"The narrow LoRA saw only {', '.join(narrow)}. The wide one also saw {', '.join(added)}. Neither saw the"
            " tiles below."
        ),
        _invalid(metrics),
    ]
    section = _section(
        "motifs", "New motifs", text, {"by_motif": "Both LoRAs and the plain backbone on held-out tiles."}, shown
    )
    for reference, own in (
        metrics.drop_duplicates(["reference", "task", "method"]).sort_values("task", kind="stable").groupby("reference")
    ):
        tile = tiles.loc[str(reference)]
        strip = _strip(f"{tile['motif']}: {reference}", "", own, own["task"] + " " + own["method"])
        section["strips"].append(
            strip | {"images": [[tile["image"], "input"], *strip["images"]], "reference": reference}
        )
    return section


def domains(matrix: pd.DataFrame, images: pd.DataFrame) -> Section:
    columns = {
        "LoRA trained on": matrix["trained_on"].replace("", "no LoRA"),
        "Compared with": matrix["domain"],
        "Cluster": matrix["cluster"],
    }
    columns |= {
        "CSCI ↑ [95%]": pd.Series(tables.intervals(matrix, "csci", "csci_low", "csci_high")),
        "Note": matrix["note"],
    }
    text = ["Every LoRA gets the same prompt and seeds, so the intervals hold for that prompt only.", _invalid(images)]
    figures = {
        "matrix": "Each LoRA's images against each domain's real tiles.",
        "map": "Real designs and generated images.",
    }
    section = _section(
        "domains", "Other domains", text, figures, [tables.shown("domains", "CSCI across domains", columns)]
    )
    for domain, own in images.groupby("trained_on"):
        section["strips"].append(
            _strip(f"LoRA of {domain}" if domain else "No LoRA", "", own.head(8), own["seed"].head(8))
        )
    return section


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
    return _section("user_study", "User study", text, {}, [table]) | {
        "links": {"experiments/user_study/rate.html": "The rating page"}
    }


def ratings(
    between: pd.DataFrame, agreement: pd.DataFrame, space: Mapping[str, Any], inattentive: int, simulated: bool
) -> Section:
    mark = "SIMULATED. " if simulated else ""
    fitted = dict(
        zip(
            ("Texture", "Colour", "Semantic", "Tau"),
            ([labels.number(value)] for value in (*space["weights"], space["tau"])),
            strict=True,
        )
    )
    raters = {
        "Answers": between["answers"],
        "Count": between["count"],
        "Raters": between["raters"],
        "Krippendorff's alpha": between["alpha"].map(labels.number),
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
    section = _section(
        "user_study",
        "User study (simulated)" if simulated else "User study",
        text,
        {"agreement": f"{mark}How well each distance predicts the answers."},
        shown,
    )
    return section | {
        "links": {
            "experiments/user_study/rate.html": "The rating page",
            "experiments/user_study/fitted_space.json": "fitted_space.json",
        }
    }


def _section(
    name: str, title: str, text: Sequence[str], figures: Mapping[str, str], shown: Sequence[tables.Table]
) -> Section:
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


def _strip(title: str, text: str, images: pd.DataFrame, captions: "pd.Series[Any]") -> dict[str, Any]:
    return {
        "title": title,
        "text": text,
        "images": [[image, str(caption)] for image, caption in zip(images["image"], captions, strict=True)],
    }


def _invalid(metrics: pd.DataFrame) -> str:
    count = (~metrics["valid"]).sum()
    return f"{count} of {len(metrics)} images are black or flat, and are in no mean." if count else ""
