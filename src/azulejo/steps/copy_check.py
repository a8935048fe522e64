"""Look for copies of the training tiles among the images and, as a yardstick, among the unseen tiles."""

from pathlib import Path

import pandas as pd

from azulejo.files.png import read_png
from azulejo.files.tables import write_both
from azulejo.metrics.copies import COPY, nearest_copies
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.pictures import listed_pictures
from azulejo.steps.tile import read_tiles
from azulejo.strict import Strict


class CopyCheck(Strict):
    training: list[str]
    # One tile of each design that no LoRA saw.
    unseen: list[str]


def run(settings: CopyCheck, work: Workspace, images: list[Path], tiles: list[Path], copies: Path) -> Done:
    usable, results = {name: tile for name, tile in read_tiles(tiles).items() if not tile.set_aside}, work.results
    training = [name for name in settings.training if name in usable]
    unseen = [
        {"image": usable[name].image, "method": "unseen_tiles", "task": "", "reference": name}
        for name in settings.unseen
        if name in usable
    ]
    drawn = [image for image in listed_pictures(images, {}) if not image.get("doubled")]
    table = pd.DataFrame([*drawn, *unseen], columns=["image", "task", "method", "reference"])
    table = table.assign(correlation=float("nan"), tile="")
    if training:
        pictures = (read_png(results / image) for image in table["image"])
        scores, places = nearest_copies(pictures, (read_png(results / usable[name].image) for name in training))
        table = table.assign(correlation=scores.astype(float).round(4), tile=[training[at] for at in places])
    return Done(write_both(copies.with_suffix(""), table.assign(flagged=table["correlation"] > COPY)))


STEP = Step("copy_check", run, CopyCheck)
