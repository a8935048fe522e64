"""The report's galleries: the input, then the methods from left to right, a row per seed."""

from itertools import zip_longest
from typing import Any

import pandas as pd

from azulejo.geometry.laying import module
from azulejo.geometry.square import matrix, symmetry_word
from azulejo.metrics.catalog import MEASURES
from azulejo.report import labels

_SETTINGS = {
    "task": "Task",
    "reference": "Reference",
    "prompt": "Prompt",
    "strength": "Strength",
    "seed": "Seed",
    "lora": "LoRA or network",
    "run": "Training run",
}
_SETTINGS |= {
    "first_timestep": "First timestep",
    "steps_run": "Steps run",
    "shrunk_steps": "Shrunk steps",
    "nearest_tile": "Nearest training tile is",
}


def galleries(metrics: pd.DataFrame, tiles: pd.DataFrame, methods: list[str]) -> list[dict[str, Any]]:
    """Images from elsewhere have no prompt or seed, and stand in every gallery of their task and reference."""
    shown, found = metrics[metrics["method"].isin(methods)], []
    for (task, reference), images in shown.groupby(["task", "reference"], sort=False):
        tile, outside = tiles.loc[str(reference)], images["seed"].isna()
        variants = list(images[~outside].groupby(["strength", "prompt"], dropna=False, sort=False)) or [
            ((None, ""), images[:0])
        ]
        for (strength, prompt), own in variants:
            columns = {
                str(name): list(column.itertuples())
                for name, column in pd.concat([own, images[outside]]).groupby("method")
            }
            names = [name for name in methods if name in columns]
            block = module(str(tile["laying"]), str(tile["group"]))
            found.append(
                {
                    "task": task,
                    "reference": reference,
                    "tile": tile,
                    "prompt": prompt,
                    "methods": names,
                    "title": labels.TASKS[str(task)] + (f" (k = {strength:g})" if pd.notna(strength) else ""),
                    "symmetry": symmetry_word(str(tile["group"])),
                    "rows": list(zip_longest(*(columns[name] for name in names))),
                    "wall": _turns(block) if tile["laying"] != "none" else None,
                }
            )
    return found


def details(metrics: pd.DataFrame) -> dict[str, Any]:
    """Each image's settings and scores, in the order of the table's rows."""
    measures = [measure for measure in MEASURES if measure in metrics]
    settings = [["" if pd.isna(value) else str(value) for value in metrics[column]] for column in _SETTINGS]
    scores = [
        [labels.number(value).replace(labels.MISSING, "") for value in metrics[column].to_list()] for column in measures
    ]
    return {
        "names": [*_SETTINGS.values(), *map(labels.title, measures)],
        "values": list(zip(*settings, *scores, strict=True)),
    }


def _turns(block: tuple[tuple[str, str], ...]) -> list[str]:
    """The 2x2 block as CSS transforms."""
    return ["matrix({:g},{:g},{:g},{:g},0,0)".format(*matrix(name).T.ravel()) for row in block for name in row]
