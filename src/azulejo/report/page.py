"""The report: one page that opens from disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from azulejo.files.atomic import write_text
from azulejo.files.spreadsheet import for_excel
from azulejo.metrics.catalog import MEASURES
from azulejo.report import gallery, labels, tables
from azulejo.report.answer import answers, explained, is_exactly_symmetric
from azulejo.report.claims import claim_rows, deep_shrink_finding
from azulejo.report.html import write_html
from azulejo.report.latex import as_latex
from azulejo.report.methods import Paragraph
from azulejo.report.plates import chosen_row
from azulejo.report.study_tables import study_tables
from azulejo.report.style import Look

_CAUTIONS = {
    "copy": "an image is all but the reference itself",
    "collapse": "the images hardly differ from each other",
    "blur": "the images have under half the detail of the collection's tiles",
    "memorised": "the copy check flags the images more often, or more strongly, than it does unseen tiles",
}


@dataclass
class ReportContent:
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
    # The references that a symmetric UNet cannot draw, each with the reason.
    unserved: dict[str, str]

    @property
    def knows_all_training(self) -> bool:
        """Whether no method has weights or images from elsewhere."""
        from_elsewhere = [lora["tiles"] is None for lora in self.settings["loras"].values()]
        return not any([*from_elsewhere, *(method["folder"] for method in self.settings["methods"])])


def write_report(study: ReportContent, results: Path) -> list[Path]:
    metrics, tiles, look = study.tables["metrics"], study.tables["tiles"].set_index("id"), study.look
    shown = {name: tables.labelled(own, look.names) for name, own in study_tables(study.tables).items()}
    sections = [own | {"tables": [tables.labelled(one, look.names) for one in own["tables"]]} for own in study.sections]
    trained = {validation["lora"]: validation.get("training", {}) for validation in study.trainings}
    folder, paragraph = results / "report", Paragraph(study.settings, tiles, metrics, look.names, trained)
    files = [
        write_text(folder / "methods.tex", paragraph.latex),
        write_text(folder / "references.bib", paragraph.bibtex),
    ]
    for table in (*shown.values(), *(table for section in sections for table in section["tables"])):
        files.append(write_text(folder / f"tables/{table['name']}.tex", as_latex(table, look.footer)))
        files.append(
            write_text(folder / f"tables/{table['name']}.csv", for_excel(tables.as_spreadsheet(table, look.footer)))
        )
    contenders, (reference, seed) = (
        metrics[metrics["method"].isin(look.methods)],
        next(iter(study.settings["plates"].items())),
    )
    page = write_html(
        folder / "index.html",
        "page.html",
        study=study,
        tiles=tiles,
        sections=sections,
        names=look.names,
        answers=answers(study.tables, study.settings["methods"], look.names),
        first_row=chosen_row(contenders, contenders["task"].iloc[0], reference, seed).to_dict("records"),
        explanations={one["name"]: explained(one) for one in study.settings["methods"]},
        meanings={entry.label: entry.meaning for entry in MEASURES.values() if entry.meaning},
        plates=list(contenders.loc[contenders["seed"].notna(), "task"].unique()),
        tasks=labels.TASKS,
        paragraph=paragraph.text,
        tile_count=int((tiles["role"] != "review").sum()),
        copies=study.tables["copies"].query("flagged").sort_values("correlation", ascending=False).to_dict("records"),
        image_count=int(metrics["method"].isin(study.look.methods).sum()),
        galleries=gallery.galleries(study.pictured, tiles, study.look.methods),
        details=gallery.details(study.pictured),
        colours=study.look.palette(metrics["method"]),
        tables=shown,
        claims=claim_rows(study.tables["claims"]),
        shrinking=deep_shrink_finding(study.tables["claims"], study.tables["double_size"]),
        notes=_notes(study, tiles),
        cautions=_CAUTIONS,
        credits=tiles[tiles["credit"] + tiles["license"] != ""]
        .drop_duplicates(["credit", "license", "source"])
        .to_dict("records"),
    )
    return [*files, page]


def _notes(study: ReportContent, tiles: pd.DataFrame) -> list[str]:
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
                f"The {lora['noun']} '{name}' is pinned: it knows its {len(lora['tiles'])} training tiles, and none"
                " added since."
            )
    notes += [remark for training in study.trainings for remark in training.get("training", {}).get("remarks", ())]
    for method in study.settings["methods"]:
        if is_exactly_symmetric(method):
            notes.append(
                f"{method['label']} is symmetric by construction, as the control 'mirrored' is. Judge it by detail and"
                " style."
            )
        if method["network"] and study.unserved:
            reasons = "; ".join(f"{name} {reason}" for name, reason in study.unserved.items())
            notes.append(
                f"{method['label']} draws only square tiles with central or diagonal symmetry, so it has no images for"
                f" {len(study.unserved)} of the references: {reasons}. Its scores leave these out, and other methods"
                " are compared with it on the remaining references."
            )
        if method["folder"]:
            notes.append(
                f"{method['label']} was made elsewhere: its images are unpaired and resized, and this"
                " report cannot know"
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
        f"{study.look.names.method(method)} in {task} has the caution '{caution}'; see the CSCI table."
        for method, task, caution in flagged[["method", "task", "cautions"]].drop_duplicates().itertuples(index=False)
    ]
    if len(doubtful := tiles.index[tiles["role"] == "review"]):
        notes.append(
            f"{len(doubtful)} tiles are set aside for review and take no part:"
            f" {', '.join(doubtful[:20])}{'…' * (len(doubtful) > 20)}."
        )
    contradicted = tiles["contradiction"].dropna()
    return notes + [f"Tile {name} is {text}." for name, text in contradicted[contradicted != ""].head(20).items()]
