"""The text2img protocol: the style gap, CSCI per prompt and overall, and the failures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from azulejo.geometry.square import class_of
from azulejo.metrics.settings import FailureRules, names_motif
from azulejo.report import labels, sections, tables
from azulejo.strict import Strict
from azulejo.study.config import Location, Prompts
from azulejo.study.experiments import Design
from azulejo.study.plan import Plan

if TYPE_CHECKING:
    from azulejo.steps.experiment import Scored

_SHOWN_FAILURES = 12


class Settings(Strict):
    prompts: Prompts = ()
    rules: FailureRules = FailureRules()
    corrections: Location | None = None


def plan(study: Plan, settings: Settings) -> Design:
    config, sources = study.config, {}
    prompts = list(dict.fromkeys([*config.text2img.prompts, *settings.prompts]))
    sets = study.images.sets(config.methods, study.tiles.references, "text2img", [(None, one) for one in prompts])
    sets += study.images.joined_sets(config.methods, "text2img", [(None, one) for one in prompts if names_motif(one)])
    if settings.corrections:
        sources["corrections"] = study.sources.locate("protocol.corrections", settings.corrections)
    return Design(sets, {"prompts": prompts}, sources)


def analyse(scored: "Scored", settings: Settings) -> sections.Section:
    from azulejo.metrics import failures, matched
    from azulejo.metrics.summary import marked, summarise
    from azulejo.report import experiment_figures, gap_figure

    metrics, space, prompts = marked(scored.metrics).copy(), scored.space, scored.details["prompts"]
    sets = matched.matches(scored.images[scored.images["template"].map(names_motif)], scored.tiles)
    gaps = matched.gap_table(sets, scored.tiles, space)
    metrics["symmetry"] = metrics["group"].map(class_of)
    metrics["rule_tags"] = failures.tag(metrics, scored.tiles, space, settings.rules)
    corrections = failures.read_corrections(scored.sources["corrections"]) if settings.corrections else {}
    metrics["tags"] = list(map(corrections.get, metrics["picture"], metrics["rule_tags"]))
    scores = pd.concat(
        [
            summarise(part, space.tau, ["symmetry", "template"], ["csci"])
            for part in (metrics, metrics.assign(template=labels.ALL_PROMPTS))
        ]
    )
    tagged = metrics[["picture", "tags", "rule_tags", "image", "method", "symmetry", "prompt", "seed"]]
    scored.save_tables(metrics=metrics, protocol=scores, failures=tagged, style_gap=gaps)
    scored.save_figures(
        csci=experiment_figures.protocol_bars(scores, prompts, scored.look),
        style_gap=gap_figure.gap_panels(gaps, scored.look),
    )
    outdated = len(corrections.keys() - set(metrics["picture"]))
    return _report(gaps, scores, metrics, prompts, failures.describe(settings.rules), outdated)


def _report(
    gaps: pd.DataFrame,
    scores: pd.DataFrame,
    metrics: pd.DataFrame,
    prompts: Sequence[str],
    rules: Mapping[str, str],
    outdated: int,
) -> sections.Section:
    keys = {
        "Symmetry": scores["symmetry"],
        "Holds for": scores["reference"].map(labels.scope),
        "Prompt": scores["template"],
    }
    shares = {tag: metrics["tags"].str.contains(tag).groupby(metrics["method"], sort=False).mean() for tag in rules}
    shown = [
        tables.shown("prompts", "Prompts", {"Number": range(1, len(prompts) + 1), "Prompt": prompts}),
        tables.gaps("protocol-gap", "The style gap per prompt", gaps),
        tables.means("protocol", "CSCI per prompt and overall", scores, keys, ["csci"]),
        tables.shown(
            "failures",
            "Share of images with each tag",
            {
                "Method": metrics["method"].unique(),
                **{f"{tag}, %": 100 * share for tag, share in shares.items()},
            },
        ),
    ]
    fixed = ", ".join(str(number) for number, prompt in enumerate(prompts, 1) if not names_motif(prompt))
    text = [
        "Judge style by the gap: CSCI also rises when the samples are merely alike.",
        fixed
        and f"These prompts have no gap, as they lack {{motif}} and so cannot match the held-out designs: {fixed}.",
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
        sections.invalid_remark(metrics),
    ]
    figures = {"style_gap": "The style gap per prompt.", "csci": "CSCI per prompt and overall, with 95% intervals."}
    section = sections.section("protocol", "Text2img protocol", text, figures, shown)
    for tag, rule in rules.items():
        failed = metrics[metrics["tags"].str.contains(tag)]
        spread = (
            failed.assign(turn=failed.groupby("method").cumcount())
            .sort_values("turn", kind="stable")
            .head(_SHOWN_FAILURES)
        )
        section["strips"].append(
            sections.strip(
                f"{tag.capitalize()}: {len(failed)} of {len(metrics)}",
                f"Tagged where {rule}.",
                spread,
                spread["method"],
            )
        )
    return section | {"links": {"experiments/protocol/failures.csv": "failures.csv"}}
