"""`structured` against the same LoRA without it, in text2img on the pocket model.

    python benchmarks/structure.py RESULTS groups|ablation [--seeds 32] [--sheet FILE.png]

RESULTS is a finished study on real tiles: it gives the LoRA, the style space and the held-out tiles.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import POCKET

from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.lora.merge import merge_adapter
from azulejo.diffusion.models import load_backbone
from azulejo.diffusion.settings import Guides, Sampling, Structure
from azulejo.files.hub import download
from azulejo.files.png import Picture, write_png
from azulejo.files.tables import read_parquet
from azulejo.geometry.laying import copy_wedge, default_laying, module, wall
from azulejo.geometry.square import GROUPS, class_of
from azulejo.geometry.warp import luma, resize
from azulejo.metrics import structure
from azulejo.metrics.distances import held_out, to_cluster
from azulejo.metrics.measure import measure
from azulejo.metrics.sample import Measured
from azulejo.metrics.semantic import Encoder
from azulejo.metrics.space import load_space

BEFORE_LAST_STEP = Structure(exact=False)
STAGES = ("edges", "layout", "detail", "seams")
ONLY_PADDING = Structure(**dict.fromkeys((*STAGES, "symmetric_noise", "projection", "exact"), 0))  # type: ignore[arg-type]


@dataclass
class Case:
    name: str
    group: str
    laying: str
    # None draws without structure.
    switches: Structure | None = BEFORE_LAST_STEP

    @property
    def prompt(self) -> str:
        if self.group == "none":
            return "azulejo tile, scroll ornament, no symmetry"
        return (
            f"azulejo tile, floral ornament, {'diagonal' if class_of(self.group) == 'diagonal' else 'central'} symmetry"
        )


def groups() -> Iterator[Case]:
    yield from (Case(group, group, default_laying(group, True)) for group in GROUPS)
    yield Case("none", "none", "rotate")


def ablation() -> Iterator[Case]:
    """Symmetry switches on a diagonal tile, seam switches on one with no symmetry."""
    for group, laying, switches in (
        ("diag", "rotate", ("edges", "layout", "detail", "symmetric_noise", "projection")),
        ("none", "repeat", ("seams", "padding")),
    ):
        yield Case("all switches", group, laying)
        yield from (
            Case(f"without {name}", group, laying, BEFORE_LAST_STEP.model_copy(update={name: 0})) for name in switches
        )
    yield Case("plain circular padding", "none", "repeat", ONLY_PADDING)
    yield Case("mirroring afterwards", "diag", "rotate", None)


class Bench:
    def __init__(self, results: Path, seeds: int) -> None:
        self.seeds, self.backbone = range(seeds), load_backbone(POCKET)
        merge_adapter(self.backbone, results / "lora/azulejo/adapter.safetensors")
        self.backbone.place(torch.device("cpu"))
        self.space = load_space(results / "style_space.json")
        self.encoder = Encoder(download(self.space.encoder, None, "encoder"), torch.device("cpu"))
        sheet = read_parquet(results / "tiles.parquet")[["id", "design", "domain", "role"]]
        self.cluster = held_out(read_parquet(results / "features/tiles.parquet").merge(sheet), "azulejo")
        self.plain = cache(self._plain)

    def row(self, case: Case) -> tuple[str, Picture]:
        plain, plain_seconds, plain_style = self.plain(case.prompt)
        raw, seconds = self._draw(case.prompt, case) if case.switches else (plain, plain_seconds)
        final = [copy_wedge(picture, case.group) for picture in raw]
        sym = np.mean([measure(Measured(picture), case.group, case.laying)["sym"] for picture in raw])
        detail, plain_detail = (np.mean([structure.detail(luma(picture)) for picture in own]) for own in (final, plain))
        seam, plain_seam = (
            np.median([structure.seam_ratio(picture, case.laying, case.group) for picture in own])
            for own in (final, plain)
        )
        numbers = (
            f"{sym:.3f} | {detail / plain_detail:.2f} | {self._style(final) / plain_style:.2f} | {seam:.2f}"
            f" ({plain_seam:.2f})"
        )
        shown = [resize(wall(picture, module(case.laying, case.group)), (192, 192)) for picture in final[:4]]
        line = (
            f"| {case.name} | {case.group}, {case.laying} | {numbers} | {np.mean(list(map(border_detail, final))):.2f}"
            f" | {seconds / plain_seconds:.2f} |"
        )
        return line, np.hstack(shown)

    def _plain(self, prompt: str) -> tuple[list[Picture], float, float]:
        pictures, seconds = self._draw(prompt, Case("", "none", "none", None))
        return pictures, seconds, self._style(pictures)

    def _draw(self, prompt: str, case: Case) -> tuple[list[Picture], float]:
        started = time.process_time()
        subject = Subject(prompt, (128, 128), case.group, case.laying)
        generator = Generator(self.backbone, subject, Sampling(guidance=3), Guides(structure=case.switches))
        pictures = [picture for start in self.seeds[::4] for picture in generator.draw(self.seeds[start : start + 4])]
        return pictures, time.process_time() - started

    def _style(self, pictures: list[Picture]) -> float:
        embeddings = self.encoder(pictures)
        rows = [
            measure(Measured(picture), "none", "none") | {"semantic": own}
            for picture, own in zip(pictures, embeddings, strict=True)
        ]
        return float(to_cluster(self.space, pd.DataFrame(rows), "text2img", self.cluster)["cluster_dist"].mean())


def border_detail(picture: Picture) -> float:
    """Detail within 4 px of the edges over that of the whole: near 0 for a blank frame."""
    grey = luma(picture)
    return float(
        np.mean([structure.detail(strip.copy()) for strip in (grey[:4], grey[-4:], grey[:, :4], grey[:, -4:])])
        / structure.detail(grey)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("table", choices=["groups", "ablation"])
    parser.add_argument("--seeds", type=int, default=32)
    parser.add_argument("--sheet", type=Path)
    given = parser.parse_args()
    bench, strips = Bench(given.results, given.seeds), []
    print(
        "| Case | Tile | `sym` | Detail | Style | Seam ratio (plain) | Border | Time"
        " |\n|---|---|---|---|---|---|---|---|"
    )
    for case in groups() if given.table == "groups" else ablation():
        line, strip = bench.row(case)
        print(line, flush=True)
        strips.append(strip)
    if given.sheet:
        strips += [np.zeros_like(strips[0])] * (len(strips) % 2)
        write_png(given.sheet, np.hstack([np.vstack(strips[::2]), np.vstack(strips[1::2])]))


if __name__ == "__main__":
    main()
