"""What the shipped pocket model can do: its round trip, its words and its hints."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from common import POCKET, real_tiles
from numpy.typing import NDArray

from azulejo.collection.row import Row
from azulejo.diffusion.generator import Generator, Subject
from azulejo.diffusion.hints import canny
from azulejo.diffusion.models import Backbone, load_backbone, load_controlnet
from azulejo.diffusion.settings import Control, Guides, Hint, Sampling
from azulejo.files.hub import download
from azulejo.files.png import Picture
from azulejo.metrics.colour import chroma, histogram, to_lab
from azulejo.metrics.fidelity import psnr
from azulejo.metrics.semantic import Encoder
from azulejo.pocket.painter.palettes import PALETTES
from azulejo.pocket.painter.tile import MOTIFS, ORNAMENTS, Design, paint

SAMPLING = Sampling(guidance=3)
HINTS: tuple[Hint, ...] = ("tile", "canny", "lineart")


def round_trip(backbone: Backbone) -> tuple[float, float]:
    """Mean PSNR on the real tiles, and the share of their chroma that is kept."""
    pairs = [(tile, backbone.round_trip(tile)) for _, tile in real_tiles()]
    before, after = np.mean([[chroma(one) for one in pair] for pair in pairs], axis=0)
    return float(np.mean([psnr(*pair) for pair in pairs])), float(after / before)


def drawn(backbone: Backbone, prompt: str, seeds: int) -> list[Picture]:
    return Generator(backbone, Subject(prompt, (128, 128)), SAMPLING, Guides()).draw(range(seeds))


def painted(design: Design) -> list[Picture]:
    return [paint(design, np.random.default_rng([9, seed]), 128) for seed in range(8)]


def share_nearest(samples: list[NDArray[np.float64]], examples: list[NDArray[np.float64]]) -> float:
    """The share of samples that lie nearest to the mean example of their own class."""
    centres = np.array([own.mean(axis=0) for own in examples])
    return float(
        np.mean([np.linalg.norm(own[:, None] - centres, axis=2).argmin(axis=1) == at for at, own in enumerate(samples)])
    )


def palette_steering(backbone: Backbone, palettes: list[str], seeds: int) -> float:
    def colours(pictures: list[Picture]) -> NDArray[np.float64]:
        return np.sqrt([histogram(to_lab(picture)) for picture in pictures])

    samples = [colours(drawn(backbone, f"{palette}, floral, central symmetry", seeds)) for palette in palettes]
    return share_nearest(samples, [colours(painted(Design("floral", palette, "d4"))) for palette in palettes])


def motif_steering(backbone: Backbone, seeds: int) -> float:
    encoder = Encoder(download("facebook/dinov2-small", None, "encoder"), torch.device("cpu"))
    designs = [Design(motif, "blue and white", "d4" if motif in ORNAMENTS else "none") for motif in MOTIFS]
    prompts = [f"blue and white, {one.motif}" + ", central symmetry" * (one.group == "d4") for one in designs]
    return share_nearest(
        [np.array(encoder(drawn(backbone, prompt, seeds))) for prompt in prompts],
        [np.array(encoder(painted(one))) for one in designs],
    )


def painted_scrolls() -> list[Picture]:
    return painted(Design("scroll", "blue and white", "diag"))


def real_designs() -> list[tuple[Row, Picture]]:
    """One tile of each design with a symmetry."""
    return list({row.design: (row, tile) for row, tile in real_tiles() if row.symmetry != "none"}.values())


def edge_agreement(backbone: Backbone, tiles: Sequence[Picture], hints: Sequence[Hint] = HINTS) -> dict[str, float]:
    """Correlation of blurred Canny edges between text2img and the tile that gave the hint."""
    controlnets = dict.fromkeys(HINTS, load_controlnet(POCKET / "controlnet", backbone))
    choices = {"no hint": Guides()} | {str(hint): Guides(control=(Control(hint=hint),)) for hint in hints}
    scores = np.zeros((len(tiles), len(choices)))
    for seed, tile in enumerate(tiles):
        for at, guides in enumerate(choices.values()):
            (picture,) = Generator(
                backbone, Subject("blue and white tile", (128, 128), reference=tile), SAMPLING, guides, controlnets
            ).draw([seed])
            scores[seed, at] = np.min(
                np.corrcoef([cv2.GaussianBlur(canny(one), (0, 0), 1).ravel() for one in (tile, picture)])
            )
    return dict(zip(choices, scores.mean(axis=0).round(2).tolist(), strict=True))


if __name__ == "__main__":
    pocket = load_backbone(POCKET).place(torch.device("cpu"))
    print(f"Palette words: {palette_steering(pocket, list(PALETTES), 2):.0%} right, of {len(PALETTES)} palettes")
    print(f"Motif words: {motif_steering(pocket, 4):.0%} right, of {len(MOTIFS)} motifs")
    print(f"Edge agreement with painted tiles: {edge_agreement(pocket, painted_scrolls()[:4])}")
    print(f"Edge agreement with real tiles: {edge_agreement(pocket, [tile for _, tile in real_designs()])}")
    print("Round trip: {:.1f} dB, {:.0%} of the chroma".format(*round_trip(pocket)))
