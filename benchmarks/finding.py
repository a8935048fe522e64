"""How well tiles are found: on painted tiles under known warps, and on the real photos without their corners."""

import csv
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import real_rows, shared

from azulejo.cli.align import align_photos
from azulejo.collection.align import Photo
from azulejo.collection.finding.finder import find_in, find_tiles
from azulejo.collection.finding.found import CONFIDENT
from azulejo.collection.finding.sight import ENCODER, Sight
from azulejo.collection.row import Row
from azulejo.collection.sheet import read_rows
from azulejo.files.hub import download
from azulejo.geometry import quads
from azulejo.geometry.laying import default_laying, module
from azulejo.pocket.painter.tile import paint, random_design
from azulejo.pocket.samples import photograph, photograph_wall

TRIALS = 24


def corner_error(found: quads.Quad, truth: quads.Quad) -> float:
    """As a share of a side."""
    distances = min(np.linalg.norm(np.roll(found, turn, 0) - truth, axis=1).mean() for turn in range(4))
    return float(distances / quads.sides(truth).mean())


def painted(sight: Sight) -> None:
    errors = defaultdict(list)
    for trial in range(TRIALS):
        rng = np.random.default_rng([7, trial])
        design = random_design(rng)
        tile = paint(design, rng, 256, harshness=0.3)
        alone, corners = photograph(tile, rng, (520, 420), np.pi / 4 * (trial % 2) + rng.normal(0, 0.1), 0.06)
        scenes = {"on a background": (alone, [corners]), "already cropped": (tile, [quads.rectangle(256, 256)])}
        scenes["on a wall"] = photograph_wall(tile, module(default_laying(design.group, True), design.group), rng)
        for kind, (photo, truths) in scenes.items():
            best = find_tiles(photo, sight)[0]
            errors[kind].append(
                min(corner_error(best.quad, truth) for truth in truths) if best.confidence >= CONFIDENT else np.inf
            )
    for kind, found in errors.items():
        wrong, doubtful = np.flatnonzero(np.isfinite(found) & (np.array(found) > 0.05)), np.isinf(found).sum()
        print(
            f"Painted, {kind}: median corner error {np.median(found):.2%}; of {TRIALS}, {doubtful} set aside,"
            f" {len(wrong)} wrong {wrong}"
        )


def labelled(row: Row) -> list[quads.Quad]:
    """The row's outline and, for a module, its quarters."""
    to_photo = quads.homography(quads.rectangle(2, 2), np.array(row.corners))
    quarters = [quads.transform(quads.rectangle(1, 1) + place, to_photo) for place in np.ndindex(2, 2)]
    return [np.array(row.corners), *(quarters if row.id.startswith("module") else [])]


def real(sight: Sight) -> None:
    outlines: dict[Path, list[quads.Quad]] = defaultdict(list)
    for row in real_rows():
        quad = np.array(row.corners)
        # The other panels and signs are upright crops of a scene that fills the photo: neither object nor grid.
        if row.id.startswith(("tile", "module")) or quad[0, 0] != quad[3, 0]:
            outlines[row.image] += labelled(row)
    best = {}
    for path, truths in outlines.items():
        found = [one for one in find_in(Photo(path), sight) if one.confidence >= CONFIDENT]
        best[path.name] = max((quads.overlap(one.quad, truth) for one in found for truth in truths), default=0.0)
    missed = [f"{name} ({iou:.2f})" for name, iou in best.items() if iou < 0.85]
    print(f"Real: {len(best) - len(missed)} of {len(best)} photos at IoU 0.85; missed {', '.join(missed)}")


def field(_: Sight) -> None:
    """Through the command. Whether an outline holds its whole panel must be judged by eye, in `azulejo review`."""
    labels = shared("field") / "labels.csv"
    shows = {Path(row["image"]).name: row["shows"] for row in csv.DictReader(labels.read_text().splitlines())}
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        align_photos([labels.parent], Path(scratch), False, 256, None)
        seconds, (rows, _problems) = time.perf_counter() - started, read_rows([Path(scratch)])
    print(f"Field: {seconds / len(shows):.2f} s a photo")
    for kind in ("nothing", "panel", "pattern"):
        sure = [row for row in rows if shows[row.image.name] == kind and row.role != "review"]
        any_row, in_cells = (
            {row.image.name for row in sure if row.extra["found"] == "wall" or not cells} for cells in (0, 1)
        )
        total = sum(own == kind for own in shows.values())
        print(f"  {kind}: of {total}, {len(any_row)} give a confident row, {len(in_cells)} of them as cells of a wall")


if __name__ == "__main__":
    for part in (painted, real, field):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(Sight(download(ENCODER, None, "encoder")))
