"""The report: one page that opens from disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files.atomic import write_text
from azulejo.files.spreadsheet import as_csv
from azulejo.metrics.catalog import MEASURES, shown_in
from azulejo.report import gallery, labels, tables
from azulejo.report.html import write_html
from azulejo.report.style import Look

_CAUTIONS = {
    "copy": "an image is all but the reference itself",
    "collapse": "the images hardly differ from each other",
    "blur": "the images have under half the detail of the collection's tiles",
    "memorised": "the copy check flags the images more often, or more strongly, than it does unseen tiles",
}


@dataclass
class Study:
    tables: dict[str, pd.DataFrame]
    # The rows of `metrics` that the galleries show.
    pictured: pd.DataFrame
    settings: dict[str, Any]
    look: Look
    space: dict[str, Any]
    sections: list[dict[str, Any]]
    restorations: list[dict[str, Any]]
    trainings: list[dict[str, Any]]
    near_matches: list[dict[str, Any]]


def write_report(study: Study, results: Path) -> list[Path]:
    metrics, tiles = study.tables["metrics"], study.tables["tiles"].set_index("id")
    shown, folder = _tables(study.tables), results / "report"
    files = []
    for table in (*shown.values(), *(table for section in study.sections for table in section["tables"])):
        files.append(write_text(folder / f"tables/{table['name']}.tex", tables.as_latex(table, study.look.footer)))
        files.append(
            write_text(
                folder / f"tables/{table['name']}.csv",
                as_csv([*table["columns"], "Source"], ([*row, study.look.footer] for row in table["rows"])),
            )
        )
    page = write_html(
        folder / "index.html",
        "page.html",
        study=study,
        tiles=tiles,
        tile_count=int((tiles["role"] != "review").sum()),
        copies=study.tables["copies"].query("flagged").sort_values("correlation", ascending=False).to_dict("records"),
        image_count=int(metrics["method"].isin(study.look.methods).sum()),
        galleries=gallery.galleries(study.pictured, tiles, study.look.methods),
        details=gallery.details(study.pictured),
        colours=study.look.palette(metrics["method"]),
        tables=shown,
        claims=_claims(study.tables["claims"]),
        notes=_notes(study, tiles),
        cautions=_CAUTIONS,
        credits=tiles[tiles["credit"] + tiles["license"] != ""]
        .drop_duplicates(["credit", "license", "source"])
        .to_dict("records"),
    )
    return [*files, page]


def _tables(results: dict[str, pd.DataFrame]) -> dict[str, tables.Table]:
    csci, summary, claims, comparisons, real = (
        results[name] for name in ("csci", "summary", "claims", "comparisons", "real_values")
    )

    def settings(table: pd.DataFrame) -> dict[str, Any]:
        return {"Task": list(map(labels.setting, table["task"], table["strength"]))}

    keys = settings(summary) | {"Holds for": list(map(labels.scope, summary["reference"], summary["references"]))}
    sets = {
        **settings(csci),
        "Holds for": csci["reference"].map(labels.scope),
        "Method": csci["method"].map(labels.method),
        "n": csci["n"],
        "Invalid": csci["invalid"],
    }
    sets |= {
        "CSCI [95%]": tables.intervals(csci, "csci", "csci_low", "csci_high"),
        "To cluster": csci["d_ref"].map(labels.number),
    }
    sets |= {
        "Diversity": csci["diversity"].map(labels.number),
        "Cautions": csci["cautions"],
        "Note": csci["note"],
        "Prompt": csci["prompt"],
    }
    own = {labels.title(column): real[column].map(labels.number) for column in real if column in MEASURES}
    found = [
        tables.differences(
            "claims", "The tests behind the claims", claims, {"Claim": claims["claim"], **settings(claims)}
        ),
        tables.shown("csci", "CSCI of every set, with the controls", sets),
        tables.means("measures", "The study's measures: means with 95% intervals", summary, keys, shown_in("measures")),
        tables.means(
            "checks", "Measures that are harder to fool: means with 95% intervals", summary, keys, shown_in("checks")
        ),
        tables.shown(
            "real",
            "The same measures on the collection's tiles",
            {"Tile": real["reference"].replace("", "median of all designs"), **own},
        ),
        tables.differences("comparisons", "Every pair of methods", comparisons, settings(comparisons)),
        tables.gaps("style_gap", "The style gap, KID and coverage", results["style_gap"]),
        _copy_rates(results["copies"]),
    ]
    if own_measures := shown_in("own"):
        found.append(tables.means("own", "Your own measures: means with 95% intervals", summary, keys, own_measures))
    return {table["name"]: table for table in found}


def _copy_rates(copies: pd.DataFrame) -> tables.Table:
    rates = copies.groupby(["task", "method"], as_index=False, sort=False).agg(
        count=("image", "size"), flagged=("flagged", "sum"), highest=("correlation", "max")
    )
    columns = {"Task": rates["task"], "Method": rates["method"].map(labels.method), "Pictures": rates["count"]}
    columns |= {"Flagged": rates["flagged"], "Share": (rates["flagged"] / rates["count"]).map("{:.0%}".format)}
    return tables.shown("copies", "Flagged pictures", columns | {"Highest": rates["highest"].map(labels.number)})


def _claims(claims: pd.DataFrame) -> list[dict[str, Any]]:
    """For each claim and task, how its tests came out: on single references, and over all of them."""
    rows = []
    for (claim, task), own in claims.groupby(["claim", "task"], sort=False):
        single, pooled = (_tally(own[(own["reference"] == "") == wanted]) for wanted in (False, True))
        rows.append({"claim": claim, "task": task, "single": single, "pooled": pooled})
    return rows


def _tally(tests: pd.DataFrame) -> list[str]:
    lines = []
    for measure, own in tests.groupby("measure", sort=False):
        counts = own["verdict"].value_counts()
        verdicts = [
            f"{verdict} ({count} of {len(own)})" if len(counts) > 1 else str(verdict)
            for verdict, count in counts.items()
        ]
        lines.append(f"{MEASURES[str(measure)].label}: {', '.join(verdicts)}")
    return lines


def _notes(study: Study, tiles: pd.DataFrame) -> list[str]:
    """What a reader must know before quoting a number."""
    metrics, csci, notes = study.tables["metrics"], study.tables["csci"], list(filter(None, [study.look.hint_remark]))
    for name, lora in study.settings["loras"].items():
        if lora["tiles"] is None:
            notes.append(
                f"The LoRA '{name}' was trained elsewhere. This report cannot know what was held out from it, so its"
                " scores may flatter it."
            )
        elif lora["pinned"]:
            notes.append(
                f"The LoRA '{name}' is pinned: it knows its {len(lora['tiles'])} training tiles, and none added since."
            )
    for method in study.settings["methods"]:
        if method["structure"] and method["structure"]["exact"]:
            notes.append(
                f"{method['name']} is symmetric by construction, as the control 'mirrored' is, and its seams are closed"
                " in pixels. Judge it by detail and style."
            )
        if method["folder"]:
            notes.append(
                f"{method['name']} was made elsewhere: its images are unpaired and resized, and this report cannot know"
                " what was held out from it."
            )
    if masked := list(tiles.index[(tiles["mask"] != "") & tiles.index.isin(metrics["reference"])]):
        notes.append(
            f"SSIM, PSNR and the colour difference leave out the masked losses of {', '.join(masked)}. The style"
            " distances and CSCI take the tile as photographed."
        )
    if study.near_matches:
        notes.append(f"{len(study.near_matches)} tiles are near matches across the split; see the checks.")
    if invalid := (~metrics["valid"]).sum():
        notes.append(f"{invalid} images are black or flat. They are shown and counted, but are in no mean.")
    notes += [
        f"No CSCI for some sets: {reason}."
        for reason in csci.loc[csci["method"].isin(study.look.methods), "note"].unique()
        if reason
    ]
    flagged = csci[csci["method"].isin(study.look.methods) & (csci["cautions"] != "")]
    notes += [
        f"{method} in {task} has the caution '{caution}'; see the CSCI table."
        for method, task, caution in flagged[["method", "task", "cautions"]].drop_duplicates().itertuples(index=False)
    ]
    if len(doubtful := tiles.index[tiles["role"] == "review"]):
        notes.append(
            f"{len(doubtful)} tiles are set aside for review and take no part:"
            f" {', '.join(doubtful[:20])}{'…' * (len(doubtful) > 20)}."
        )
    contradicted = tiles["contradiction"].dropna()
    return notes + [f"Tile {name} is {text}." for name, text in contradicted[contradicted != ""].head(20).items()]
