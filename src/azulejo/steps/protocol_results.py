"""The text2img protocol: CSCI per prompt and overall, and the failures."""

from pathlib import Path

import pandas as pd

from azulejo.geometry.square import class_of
from azulejo.metrics import failures
from azulejo.metrics.settings import FailureRules
from azulejo.metrics.summary import summarise
from azulejo.report import experiment_figures, sections
from azulejo.report.labels import ALL_PROMPTS
from azulejo.report.style import Look
from azulejo.steps.reading import image_features, real_tiles, score, style_space, write_tables
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    tiles, space, folder = real_tiles(work), style_space(work), work.results / "experiments/protocol"
    metrics = score(work, image_features(work), tiles, space)
    metrics["symmetry"] = metrics["group"].map(class_of)
    rules = FailureRules(**work.settings["rules"])
    metrics["rule_tags"] = failures.tag(metrics, tiles, space, rules)
    corrections = failures.read_corrections(Path(work.context["corrections"])) if work.context["corrections"] else {}
    metrics["tags"] = list(map(corrections.get, metrics["picture"], metrics["rule_tags"]))
    scores = pd.concat(
        [
            summarise(part, space.tau, ["symmetry", "template"], ["csci"])
            for part in (metrics, metrics.assign(template=ALL_PROMPTS))
        ]
    )
    tagged = metrics[["picture", "tags", "rule_tags", "image", "method", "symmetry", "prompt", "seed"]]
    look = Look.of(work.settings, space.id)
    files = write_tables(work, folder, space, metrics=metrics, protocol=scores, failures=tagged)
    files += look.save(experiment_figures.protocol_bars(scores, work.settings["prompts"], look), folder / "csci")
    outdated = len(corrections.keys() - set(metrics["picture"]))
    return files, sections.protocol(scores, metrics, work.settings["prompts"], failures.describe(rules), outdated)
