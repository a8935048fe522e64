"""CSCI of each domain's LoRA against each domain's tiles, and a map of the style space."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from azulejo.files.paths import slug
from azulejo.report import sections, tables
from azulejo.strict import Strict
from azulejo.study.config import Lora, Prompt
from azulejo.study.experiments import Design, lora_method, plain_method
from azulejo.study.plan import Plan

if TYPE_CHECKING:
    from azulejo.steps.experiment import Scored


class Settings(Strict):
    # If not given, the study's first text2img prompt.
    prompt: Prompt | None = None


def plan(study: Plan, settings: Settings) -> Design:
    """Every LoRA gets the same prompts and seeds, so that what differs is its doing."""
    trained = sorted({row.domain for row in study.tiles.trainable})
    methods = {"": plain_method(study)}
    methods |= {domain: lora_method(study, f"domain.{slug(domain)}", Lora(domain=domain)) for domain in trained}
    variants = [(None, settings.prompt)] if settings.prompt else study.config.variants("text2img")[:1]
    sets = study.images.sets(dict(methods.values()), study.tiles.references[:1], "text2img", variants)
    return Design(sets, {"domains": {name: domain for domain, (name, _) in methods.items()}})


def analyse(scored: "Scored", settings: Settings) -> sections.Section:
    from azulejo.metrics.domains import domain_matrix, style_map
    from azulejo.report import experiment_figures

    images = scored.images.assign(trained_on=scored.images["method"].map(scored.details["domains"]))
    matrix = domain_matrix(images, scored.tiles, scored.space)
    points, kept = style_map(images[images["valid"]], scored.tiles, scored.space)
    scored.save_tables(domains=matrix, style_map=points)
    scored.save_figures(
        matrix=experiment_figures.domain_heatmap(matrix), map=experiment_figures.style_map(points, kept)
    )
    return _report(matrix, images)


def _report(matrix: pd.DataFrame, images: pd.DataFrame) -> sections.Section:
    columns: dict[str, Any] = {
        "LoRA trained on": matrix["trained_on"].replace("", "no LoRA"),
        "Compared with": matrix["domain"],
        "Cluster": matrix["cluster"],
    }
    columns |= {
        "Distance to its tiles ↓": matrix["d_ref"],
        "CSCI [95%]": tables.intervals(matrix, "csci", "csci_low", "csci_high"),
        "Note": matrix["note"],
    }
    text = [
        "Every LoRA gets the same prompt and seeds, so the intervals hold for that prompt only.",
        sections.invalid_remark(images),
    ]
    figures = {
        "matrix": "Each LoRA's images against each domain's tiles.",
        "map": "The collection's designs and generated images.",
    }
    section = sections.section(
        "domains", "Other domains", text, figures, [tables.shown("domains", "CSCI across domains", columns)]
    )
    for domain, own in images.groupby("trained_on"):
        section["strips"].append(
            sections.strip(f"LoRA of {domain}" if domain else "No LoRA", "", own.head(8), own["seed"].head(8))
        )
    return section
