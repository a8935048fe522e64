"""`structured` against the same LoRA without it, on the backbone of a finished study.

    python benchmarks/structure.py RESULTS TABLE [--seeds 32] [--sheet FILE.png]

    groups      every group, in text2img
    text2img    d4, c4, diag, and no symmetry under both layings
    img2img     the same in the other task
    ablation    each switch off in turn

RESULTS is a study on real tiles. It gives the backbone, the guidance, the LoRA, the style space and the held-out tiles.
In img2img the references are its held-out tiles of the group's class, as photographed, a few seeds each.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from backbones import study_backbone

from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.settings import Guides, Sampling, Structure
from azulejo.diffusion.tensors import to_pictures
from azulejo.files.atomic import read_json
from azulejo.files.hub import download
from azulejo.files.png import Picture, read_png, write_png
from azulejo.geometry.laying import copy_wedge, default_laying, module, wall
from azulejo.geometry.square import GROUPS, class_of, move
from azulejo.geometry.warp import luma
from azulejo.metrics import colour, fidelity, structure
from azulejo.metrics.distances import held_out, to_cluster
from azulejo.metrics.measure import measure
from azulejo.metrics.sample import Measured
from azulejo.metrics.semantic import Encoder
from azulejo.metrics.space import load_space
from azulejo.report.contact_sheet import contact_sheet
from azulejo.steps.reading import RealTiles

STAGES = ("edges", "layout", "detail", "seams")
ONLY_PADDING = Structure(**dict.fromkeys((*STAGES, "symmetric_noise", "projection", "exact"), 0))  # type: ignore[arg-type]
COLUMNS = "Case|Tile|Task|`sym` (round trip)|Detail|Chroma|Style|Seam ratio (unblended, plain)|PSNR (plain)|Border|Time"
_BATCH = 4


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    laying: str
    task: str = "text2img"
    # None draws without structure, and mirrors afterwards.
    switches: Structure | None = Structure()

    @property
    def prompt(self) -> str:
        if self.group == "none":
            return "azulejo tile, scroll ornament, no symmetry"
        return f"azulejo tile, floral ornament, {class_of(self.group).replace('none', 'central')} symmetry"


@dataclass
class Drawn:
    final: list[Picture]
    # As the VAE decoded them, before any step in pixels.
    raw: list[Picture]
    references: list[Picture]
    seconds: float


def groups() -> Iterator[Case]:
    yield from (Case(group, group, default_laying(group, True)) for group in GROUPS)
    yield Case("none", "none", "rotate")


def in_task(task: str) -> Iterator[Case]:
    yield from (Case(group, group, default_laying(group, True), task) for group in ("d4", "c4", "diag", "none"))
    yield Case("none", "none", "rotate", task)


def ablation() -> Iterator[Case]:
    """Symmetry switches on a diagonal tile, seam switches on one with no symmetry."""
    for group, laying, switches in (
        ("diag", "rotate", ("edges", "layout", "detail", "symmetric_noise", "projection")),
        ("none", "repeat", ("seams", "padding")),
    ):
        yield Case("all switches", group, laying)
        for name in switches:
            yield Case(f"without {name}", group, laying, switches=Structure().model_copy(update={name: 0}))
    yield Case("all switches", "d4", "repeat", "img2img")
    yield Case("without registration", "d4", "repeat", "img2img", Structure(registration=False))
    yield Case("plain circular padding", "none", "repeat", switches=ONLY_PADDING)
    yield Case("mirroring afterwards", "diag", "rotate", switches=None)


class Bench:
    def __init__(self, results: Path, seeds: range, bfloat16: bool = False, strength: float | None = None) -> None:
        self.results, self.seeds, self.backbone = results, seeds, study_backbone(results, bfloat16)
        config = read_json(results / "store/record.json")["config"]
        self.sampling, self.strength = Sampling(**config["sampling"]), strength or config["img2img"]["strengths"][0]
        self.space = load_space(results / "style_space.json")
        self.encoder = Encoder(download(self.space.encoder, None, "encoder"), torch.device("cpu"))
        tables = {"collection": "tiles", "tile_measures": "measures/tiles", "tile_features": "features/tiles"}
        real = RealTiles(**{role: results / f"{name}.parquet" for role, name in tables.items()}).read()
        self.cluster, self.plain = held_out(real, "azulejo"), cache(self._plain)

    def row(self, case: Case) -> tuple[str, dict[str, list[Picture]]]:
        """A line of the table, and the pictures of a contact sheet."""
        # The plain images do not depend on the laying, and in text2img only on the prompt.
        alike = (
            case.group
            if case.task == "img2img" or case.group == "none"
            else "diag"
            if "diagonal" in case.prompt
            else "d4"
        )
        plain, plain_style = self.plain(Case("", alike, "none", case.task, None))
        mirrored = [copy_wedge(picture, case.group) for picture in plain.final]
        own = self._draw(case) if case.switches else replace(plain, final=mirrored)
        seams = [
            np.median([structure.seam_ratio(one, case.laying, case.group) for one in pictures])
            for pictures in (own.final, own.raw, plain.final)
        ]
        cells = [case.name, f"{case.group}, {case.laying}", case.task, ""]
        if case.group != "none":
            round_trips = list(map(self.backbone.round_trip, own.final))
            cells[-1] = f"{_sym(own.raw, case):.3f} ({_sym(round_trips, case):.3f})"
        for measured in (lambda picture: structure.detail(luma(picture)), colour.chroma):
            cells.append(f"{np.mean(list(map(measured, own.final))) / np.mean(list(map(measured, plain.final))):.2f}")
        cells += [f"{self._style(own.final) / plain_style:.2f}", "{:.2f} ({:.2f}, {:.2f})".format(*seams)]
        cells.append(f"{_psnr(own):.1f} ({_psnr(plain):.1f})" if own.references else "")
        cells += [f"{np.mean(list(map(border_detail, own.final))):.2f}", f"{own.seconds / plain.seconds:.2f}"]
        title, block = f"{case.name}: {case.group}, {case.laying}, {case.task}", module(case.laying, case.group)
        shown = {title: own.final, f"{title}; plain, mirrored afterwards": mirrored}
        return f"| {' | '.join(cells)} |", {
            name: [*pictures[:: max(1, len(pictures) // 4)][:4], wall(pictures[0], block)]
            for name, pictures in shown.items()
        }

    def _plain(self, case: Case) -> tuple[Drawn, float]:
        drawn = self._draw(case)
        return drawn, self._style(drawn.final)

    def _draw(self, case: Case) -> Drawn:
        """The time leaves out what a job does once."""
        drawn, references = Drawn([], [], [], 0), self._references(case.group) if case.task == "img2img" else []
        for at, start in enumerate(range(0, len(self.seeds), _BATCH)):
            reference = references[at % len(references)] if references else None
            subject = Subject(
                case.prompt,
                (self.space.size,) * 2,
                case.group,
                case.laying,
                reference,
                self.strength if references else None,
            )
            generator, seeds = (
                Generator(self.backbone, subject, self.sampling, Guides(structure=case.switches)),
                self.seeds[start : start + _BATCH],
            )
            started = time.process_time()
            decoded = generator.decoded(seeds)
            drawn.final += generator.finished(decoded)
            drawn.seconds += time.process_time() - started
            drawn.raw += list(to_pictures(decoded))
            drawn.references += [] if reference is None else [reference] * len(seeds)
        return drawn

    def _references(self, group: str) -> list[Picture]:
        designs = (
            self.cluster[self.cluster["group"].map(class_of) == class_of(group)] if group != "none" else self.cluster
        )
        found = []
        for tile in designs.drop_duplicates("design").itertuples():
            picture = read_png(self.results / str(tile.image))
            if picture.shape[0] == picture.shape[1]:
                found.append(move(picture, "flip_h") if (tile.group, group) == ("antidiag", "diag") else picture)
        return found

    def _style(self, pictures: list[Picture]) -> float:
        rows = [
            measure(Measured(picture), "none", "none") | {"semantic": embedding}
            for picture, embedding in zip(pictures, self.encoder(pictures), strict=True)
        ]
        return float(to_cluster(self.space, pd.DataFrame(rows), "text2img", self.cluster)["cluster_dist"].mean())


def border_detail(picture: Picture) -> float:
    """Detail within 4 px of the edges over that of the whole: near 0 for a blank frame."""
    grey = luma(picture)
    strips = (grey[:4], grey[-4:], grey[:, :4], grey[:, -4:])
    return float(np.mean([structure.detail(strip.copy()) for strip in strips]) / structure.detail(grey))


def _sym(pictures: list[Picture], case: Case) -> float:
    return float(np.mean([measure(Measured(picture), case.group, case.laying)["sym"] for picture in pictures]))


def _psnr(drawn: Drawn) -> float:
    return float(np.mean(list(map(fidelity.psnr, drawn.final, drawn.references))))


def main() -> None:
    tables = {"groups": groups(), "ablation": ablation()} | {task: in_task(task) for task in ("text2img", "img2img")}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=32)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--strength", type=float, help="in img2img; by default the study's")
    parser.add_argument("--sheet", type=Path)
    parser.add_argument("--bfloat16", action="store_true", help="for the VAE: twice as fast on a CPU that has it")
    given = parser.parse_args()
    rows: dict[str, list[Picture]] = {}
    bench = Bench(
        given.results, range(given.first_seed, given.first_seed + given.seeds), given.bfloat16, given.strength
    )
    print(f"| {COLUMNS.replace('|', ' | ')} |\n{'|---' * (COLUMNS.count('|') + 1)}|")
    for case in tables[given.table]:
        line, shown = bench.row(case)
        print(line, flush=True)
        rows |= shown
    if given.sheet:
        write_png(given.sheet, contact_sheet(rows, 160, columns=2))


if __name__ == "__main__":
    main()
