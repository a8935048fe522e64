"""The study's result in a few sentences, for a reader who knows no machine learning."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from azulejo.report import labels
from azulejo.report.labels import Names, number

Methods = Sequence[Mapping[str, Any]]


def answers(tables: Mapping[str, pd.DataFrame], methods: Methods, names: Names) -> dict[str, str]:
    """By question."""
    found = {
        "Style": _style(tables, methods, names),
        "Faithfulness": _faithfulness(tables, methods, names),
        "Structure": _structure(tables, methods, names),
    }
    return {question: text for question, text in found.items() if text}


def explained(method: Mapping[str, Any]) -> str:
    if method["folder"]:
        return "Images that were made elsewhere."
    if method["network"]:
        return (
            "A small model of its own, taught on the collection's training tiles, that can only draw symmetric tiles."
        )
    parts = {
        "lora": "taught on the collection's training tiles",
        "shrink": "sketching at half size first",
        "control": "guided by the reference tile's own lines or colours",
        "structure": "held to the tile's symmetry and to its neighbours on a wall",
    }
    used = [words for key, words in parts.items() if method[key]]
    return f"The image model, {', and '.join(used) or 'as it comes'}."


def is_exactly_symmetric(method: Mapping[str, Any]) -> bool:
    return bool(method["network"] or (method["structure"] and method["structure"]["exact"]))


def _style(tables: Mapping[str, pd.DataFrame], methods: Methods, names: Names) -> str:
    gaps = tables["style_gap"]
    own = gaps[gaps["method"].isin([method["name"] for method in methods]) & gaps["gap"].notna()]
    if own.empty:
        return "This run cannot tell: there are too few references." if len(gaps) else ""
    # Images from elsewhere stand against other designs, so their gap does not compare.
    own = own[own["prompt"] != ""] if (own["prompt"] != "").any() else own
    scores = own.groupby("method")["gap"].mean().sort_values()
    verdicts, yardstick = (
        set(own.loc[own["method"] == scores.index[0], "verdict"]),
        gaps.loc[gaps["method"] == "real_tiles", "gap"].mean(),
    )
    scale = "0 is a match" + f"; training tiles get {number(yardstick)}" * bool(pd.notna(yardstick))
    sentence = _lead(
        scores, "is nearest to the held-out tiles, with a gap of", scale, _tests(tables, "text2img", "style_gap"), names
    )
    if "differs" in verdicts:
        sentence += " A test can still tell its images from those tiles."
    designs = own.groupby("method")["designs"].max()
    for name, count in designs[designs < designs.max()].items():
        sentence += f" {names.method(str(name))} is scored on the {count} of {designs.max()} designs that it can draw."
    return sentence


def _faithfulness(tables: Mapping[str, pd.DataFrame], methods: Methods, names: Names) -> str:
    if (scores := _means(tables, "img2img", "ssim", [method["name"] for method in methods])).empty:
        return ""
    sentence = _lead(
        scores, "keeps most of a tile that it redraws:", "1 is all of it", _tests(tables, "img2img", "ssim"), names
    )
    hinted = any(method["control"] and method["name"] == scores.index[0] for method in methods)
    if hinted:
        sentence += " ControlNet also receives the original tile as a guide, so a high score is expected."
    ran = _first_setting(tables["summary"], "img2img", "ssim").set_index("method")
    for method in methods:
        if method["name"] in ran.index and method["name"] not in scores.index:
            mean, count = ran.loc[method["name"], ["mean", "references"]]
            sentence += f" {names.method(method['name'])} scores {number(mean)}, on only {count:.0f} of the tiles."
    return sentence


def _structure(tables: Mapping[str, pd.DataFrame], methods: Methods, names: Names) -> str:
    exact = [method["name"] for method in methods if is_exactly_symmetric(method)]
    others = [method["name"] for method in methods if method["name"] not in exact]
    task = "text2img" if len(_means(tables, "text2img", "sym", others + exact)) else "img2img"
    if _means(tables, task, "sym", others + exact).empty:
        return ""
    forced = (
        f"{' and '.join(map(names.method, exact))} {'is' if len(exact) == 1 else 'are'} exactly symmetric by design. "
        * bool(exact)
    )
    if (scores := _means(tables, task, "sym", others)).empty:
        return forced.strip()
    words = f"is the most symmetric{' of the rest' * bool(exact)}:"
    return forced + _lead(scores, words, "1 is exact", _tests(tables, task, "sym"), names)


def _first_setting(table: pd.DataFrame, task: str, measure: str) -> pd.DataFrame:
    """Over all references, or on the only one, and at the first strength."""
    own = table[(table["task"] == task) & (table["measure"] == measure)]
    own = own[own["strength"].isna() | (own["strength"] == own["strength"].min())]
    return labels.widest(own, ["task"])


def _means(tables: Mapping[str, pd.DataFrame], task: str, measure: str, methods: list[str]) -> "pd.Series[float]":
    """The highest first, of the methods that ran on all the references."""
    own = _first_setting(tables["summary"], task, measure).query("method in @methods")
    return own[own["references"] == own["references"].max()].set_index("method")["mean"].sort_values(ascending=False)


def _tests(tables: Mapping[str, pd.DataFrame], task: str, measure: str) -> pd.DataFrame:
    return _first_setting(tables["comparisons"], task, measure)


def _lead(scores: "pd.Series[float]", words: str, scale: str, tests: pd.DataFrame, names: Names) -> str:
    """`scores` has the best first."""
    best, *others = scores.index
    if not others:
        return f"{names.method(best)}, the only method here, scores {number(scores[best])} ({scale})."
    sentence = (
        f"{names.method(best)} {words} {number(scores[best])} against {number(scores.iloc[1])} for the next ({scale})."
    )
    own = tests[(tests["method"] == best) | (tests["baseline"] == best)]
    verdicts = dict(zip(own["method"].where(own["method"] != best, own["baseline"]), own["verdict"], strict=True))
    if "too few references" in verdicts.values():
        return f"{sentence} That is not certain: there are too few references."
    if close := [name for name in others if verdicts.get(name) not in ("better", "worse")]:
        return f"{sentence} Its lead over {' and '.join(map(names.method, close))} is not certain."
    return f"{sentence} That lead is clear{' on this one tile' * bool(own['reference'].any())}."
