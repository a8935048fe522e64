"""The noise study: how structure, seams and texture move with the strength."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import Field

from azulejo.errors import InputError
from azulejo.report import labels, sections, tables
from azulejo.strict import Strict
from azulejo.study.config import Strengths
from azulejo.study.experiments import Design
from azulejo.study.plan import Plan

if TYPE_CHECKING:
    from azulejo.steps.experiment import Scored


class Settings(Strict):
    strengths: Strengths = Field(default=(0.25, 0.35, 0.45, 0.55, 0.65), min_length=2)


def plan(study: Plan, settings: Settings) -> Design:
    config = study.config
    if not config.sampling.steps_at(lowest := min(settings.strengths)):
        raise InputError(
            f"config: noise.strengths: {lowest} runs none of {config.sampling.steps} steps; raise it or sampling.steps"
        )
    variants = [(strength, prompt) for strength in settings.strengths for prompt in config.img2img.prompts[:1]]
    return Design(study.images.sets(config.methods, study.tiles.references, "img2img", variants))


def analyse(scored: "Scored", settings: Settings) -> sections.Section:
    from azulejo.metrics.csci import csci_table
    from azulejo.metrics.summary import summarise
    from azulejo.report import experiment_figures

    metrics, look = scored.metrics, scored.look
    summary = summarise(metrics, scored.space.tau)
    scored.save_tables(metrics=metrics, csci=csci_table(metrics, scored.space), noise=summary)
    scored.save_figures(
        curves=experiment_figures.noise_curves(summary, look),
        trade_off=experiment_figures.noise_trade_off(summary, look),
        strip=experiment_figures.noise_strip(metrics, scored.tiles, scored.results, look),
    )
    return _report(summary, metrics)


def _report(summary: pd.DataFrame, metrics: pd.DataFrame) -> sections.Section:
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
        sections.invalid_remark(metrics),
    ]
    return sections.section(
        "noise", "Noise study", text, figures, [tables.means("noise", "Means by strength", summary, keys, measures)]
    )
