"""Held-out tiles by motif, under a LoRA of signs and florals and one that saw more."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd
from pydantic import Field

from azulejo.collection.row import HELD_OUT
from azulejo.errors import InputError
from azulejo.report import labels, sections, tables
from azulejo.strict import Strict
from azulejo.study.config import TASKS, Label, Lora
from azulejo.study.experiments import Design, lora_method, plain_method
from azulejo.study.plan import Plan
from azulejo.study.tiles import one_per_design

if TYPE_CHECKING:
    from azulejo.steps.experiment import Scored


class Settings(Strict):
    narrow: tuple[Label, ...] = ("sign", "floral")
    added: tuple[Label, ...] = ("figure", "landscape", "architecture")
    designs_per_motif: int = Field(default=2, ge=1)


def plan(study: Plan, settings: Settings) -> Design:
    domain = study.config.main_domain
    narrow, wide = (Lora(domain=domain, motifs=own) for own in (settings.narrow, settings.narrow + settings.added))
    if study.adapters.rows_for(narrow) == study.adapters.rows_for(wide):
        raise InputError(
            f"no training tile of domain '{domain}' has a motif in motifs.added {list(settings.added)}; label some in"
            " the sheet"
        )
    methods = {
        "base": plain_method(study),
        "narrow": lora_method(study, "motifs.narrow", narrow),
        "wide": lora_method(study, "motifs.wide", wide),
    }
    by_motif = defaultdict(list)
    for row in one_per_design([row for row in study.tiles.rows if row.role in HELD_OUT and row.domain == domain]):
        by_motif[row.motif].append(row)
    references = [row for rows in by_motif.values() for row in rows[: settings.designs_per_motif]]
    sets = [
        one
        for task in TASKS
        for one in study.images.sets(dict(methods.values()), references, task, study.config.variants(task)[:1])
    ]
    return Design(sets, {"names": {name: label for label, (name, _) in methods.items()}})


def analyse(scored: "Scored", settings: Settings) -> sections.Section:
    from azulejo.metrics.comparisons import compare
    from azulejo.metrics.summary import summarise
    from azulejo.report import experiment_figures

    metrics, tau = scored.metrics, scored.space.tau
    metrics["motif"] = metrics["reference"].map(scored.tiles["motif"])
    metrics["method"] = metrics["method"].map(scored.details["names"])
    metrics = metrics.sort_values("method", kind="stable")
    summary, comparisons = summarise(metrics, tau, ["task", "motif"]), compare(metrics, tau, ["task", "motif"])
    scored.save_tables(metrics=metrics, motifs=summary, comparisons=comparisons)
    scored.save_figures(by_motif=experiment_figures.motif_bars(summary, scored.look))
    return _report(summary, comparisons, metrics, scored.tiles, settings.narrow, settings.added)


def _report(
    summary: pd.DataFrame,
    comparisons: pd.DataFrame,
    metrics: pd.DataFrame,
    tiles: pd.DataFrame,
    narrow: Sequence[str],
    added: Sequence[str],
) -> sections.Section:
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
        sections.invalid_remark(metrics),
    ]
    section = sections.section(
        "motifs", "New motifs", text, {"by_motif": "Both LoRAs and the plain backbone on held-out tiles."}, shown
    )
    for reference, own in (
        metrics.drop_duplicates(["reference", "task", "method"]).sort_values("task", kind="stable").groupby("reference")
    ):
        tile = tiles.loc[str(reference)]
        strip = sections.strip(f"{tile['motif']}: {reference}", "", own, own["task"] + " " + own["method"])
        section["strips"].append(
            strip | {"images": [[tile["image"], "input"], *strip["images"]], "reference": reference}
        )
    return section
