"""The symmetric UNet on a folder of cropped tiles: train on 200, draw 32 under d4, and score against 60 other designs.

    python benchmarks/symmetric_unet.py FOLDER [--split 3] [--tiles 200] [--network FILE] [--from-scratch STEPS]

Settings were chosen on splits 0 to 2. Each prompt is the palette of a training tile, so nothing comes from the
held-out side. --network scores the network of a study on the sheet of `web_tiles.py`, in place of training one.

--from-scratch measures what the built-in symmetry is worth. It trains the network from random weights twice, for about
the same time: on quadrants, and on whole tiles with no symmetry. The pretrained weights would favour the first.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import ROOT
from web_tiles import SIDE, TRAINING, WebTile, designs_in, split

from azulejo.cli.encoding import DEFAULT_ENCODER, embed
from azulejo.diffusion.checkpoint import Checkpoint
from azulejo.diffusion.generator import Subject
from azulejo.diffusion.symmetric.drawing import SymmetricGenerator
from azulejo.diffusion.symmetric.fine_tuning import fine_tune
from azulejo.diffusion.symmetric.model import SymmetricModel, load_model
from azulejo.diffusion.symmetric.network import SymmetricUNet
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.diffusion.symmetric.views import TrainingTile
from azulejo.files.png import Picture, write_png
from azulejo.geometry.laying import copy_wedge
from azulejo.geometry.warp import luma, resize
from azulejo.metrics.copies import COPY, nearest_copies
from azulejo.metrics.gap import style_gap
from azulejo.metrics.requests import Request, measure_all
from azulejo.metrics.space import fit_space
from azulejo.palette import palette_of
from azulejo.process import tune_for_torch
from azulejo.report.contact_sheet import contact_sheet
from azulejo.study.config import NetworkSampling

PRETRAINED = ROOT / "data/symmetric_unet"
CPU, SAMPLES = torch.device("cpu"), 32
MOST_GAP, LEAST_COVERAGE, MOST_FLAGGED = 0.20, 0.45, 1 / 20


def described(pictures: Sequence[Picture], side: int = SIDE) -> pd.DataFrame:
    named = {str(at): resize(picture, (side, side)) for at, picture in enumerate(pictures)}
    measured = measure_all([Request(name, "d4") for name in named], named.__getitem__)
    embedded = embed(list(named), named.__getitem__, DEFAULT_ENCODER, None)
    rows = [one | other for one, other in zip(measured, embedded, strict=True)]
    return pd.DataFrame(rows).assign(image=list(named), design=list(named))


def crease(picture: Picture) -> float:
    """The curvature of luma across the two central axes, over that 4 to 12 px away. A crease lies well above 1."""
    grey, middle = luma(picture), len(picture) // 2
    by_line = (np.abs(np.diff(grey, 2, axis=0)).mean(1) + np.abs(np.diff(grey, 2, axis=1)).mean(0))[middle - 1 :]
    return float(by_line[:2].mean() / by_line[4:13].mean())


class Judge:
    def __init__(self, training: Sequence[WebTile], held_out: Sequence[WebTile], sides: Sequence[int]) -> None:
        self.training = [tile.picture for tile in training]
        self.designs = {side: described([tile.picture for tile in held_out], side) for side in sides}

    def scores(self, pictures: Sequence[Picture]) -> dict[str, float]:
        found: dict[str, float] = {}
        for side, designs in self.designs.items():
            samples = described(pictures, side)
            gap = style_gap(samples, designs, fit_space(designs, [1, 1, 1], "", "", side))
            if side == SIDE:
                parts = ("gap", "gap_low", "gap_high", "gap_texture", "gap_color", "gap_semantic", "coverage")
                found |= {part: gap[part] for part in parts} | {"sym": samples["sym"].mean()}
                found["detail"] = samples["detail"].median() / designs["detail"].median()
            else:
                found[f"gap at {side}"] = gap["gap"]
        found["flagged"] = int((nearest_copies(pictures, self.training)[0] > COPY).sum())
        return found | {"crease": float(np.median(list(map(crease, pictures))))}


def fine_tuned(tiles: Sequence[WebTile], settings: FineTuning, from_scratch: bool = False) -> SymmetricModel:
    model, started = load_model(PRETRAINED, None, CPU), time.process_time()
    if from_scratch:
        torch.manual_seed(0)
        model.network = SymmetricUNet(model.network.vocabulary).to(memory_format=torch.channels_last)
    examples = [TrainingTile(tile.picture.copy, tile.group, tile.path.name, "") for tile in tiles]
    with tempfile.TemporaryDirectory() as scratch:
        model, losses = fine_tune(
            model, examples, SIDE, settings, Checkpoint(Path(scratch, "state.pt"), "", float("inf"))
        )
    print(f"{len(losses)} steps on {len(tiles)} tiles took {time.process_time() - started:.0f} s of processor time")
    return model


def drawn(model: SymmetricModel, training: Sequence[WebTile], group: str, sampling: NetworkSampling) -> list[Picture]:
    prompts = [palette_of(training[seed % len(training)].picture) for seed in range(SAMPLES)]
    subjects = [Subject(prompt, (SIDE, SIDE), group) for prompt in prompts]
    return list(SymmetricGenerator(model, subjects[0], sampling.as_sampling()).draw_all(range(SAMPLES), subjects))


def with_and_without_symmetry(training: Sequence[WebTile], steps: int) -> dict[str, list[Picture]]:
    """A step takes about as long on either side, as a batch has a third as many whole tiles as quadrants."""
    settings, sampling = FineTuning(steps=steps, prior_designs=0), NetworkSampling()
    on_quadrants = drawn(fine_tuned(training, settings, from_scratch=True), training, "d4", sampling)
    whole_tiles = [replace(tile, group="none") for tile in training]
    on_whole = drawn(fine_tuned(whole_tiles, settings, from_scratch=True), training, "none", sampling)
    mirrored = [copy_wedge(picture, "d4") for picture in on_whole]
    return {"on quadrants": on_quadrants, "on whole tiles": on_whole, "the same, mirrored afterwards": mirrored}


def missed(scores: dict[str, float], tiles: int) -> list[str]:
    """The gap and the coverage have targets for the full set of training tiles only."""
    met = {"flagged": scores["flagged"] <= MOST_FLAGGED * SAMPLES, "sym": scores["sym"] == 1}
    if tiles == TRAINING:
        met |= {"gap": scores["gap"] <= MOST_GAP, "coverage": scores["coverage"] >= LEAST_COVERAGE}
    return [name for name in met if not met[name]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", type=int, choices=(0, 1, 2, 3), default=3)
    parser.add_argument("--tiles", type=int, default=TRAINING)
    parser.add_argument("--from-scratch", type=int, metavar="STEPS")
    parser.add_argument("--network", type=Path)
    parser.add_argument("--sheet", type=Path, help="a PNG of the samples beside training tiles")
    given = parser.parse_args()
    tune_for_torch()
    all_training, held_out = split(designs_in(given.folder), given.split)
    training = all_training[: given.tiles]
    if given.from_scratch:
        sets = with_and_without_symmetry(training, given.from_scratch)
    else:
        model = load_model(PRETRAINED, given.network, CPU) if given.network else fine_tuned(training, FineTuning())
        sets = {"symmetric UNet": drawn(model, training, "d4", NetworkSampling())}
    sets["training tiles"] = [tile.picture for tile in training[:SAMPLES]]
    judge = Judge(training, held_out, (SIDE, SIDE // 2))
    scores = {name: judge.scores(pictures) for name, pictures in sets.items()}
    print(pd.DataFrame(scores).T.to_string(float_format="{:.2f}".format))
    if given.sheet:
        rows = {f"{name}, from {at}": pictures[at : at + 8] for name, pictures in sets.items() for at in (0, 8, 16, 24)}
        write_png(given.sheet, contact_sheet(rows, 192))
    if not given.from_scratch and (faults := missed(scores["symmetric UNet"], given.tiles)):
        sys.exit(f"Missed: {', '.join(faults)}")


if __name__ == "__main__":
    main()
