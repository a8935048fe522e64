"""What the trial's pictures show. The limits are wide: they catch a broken model, and do not rank good ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from azulejo.files.png import Picture
from azulejo.geometry.warp import luma, resize
from azulejo.metrics.colour import chroma
from azulejo.metrics.fidelity import psnr
from azulejo.metrics.structure import detail, is_valid

# Shares of the detail and of the chroma. Averaging SD's latents, which ruins a tile, keeps a tenth of the detail.
_LEAST_DETAIL, _LEAST_CHROMA = 0.35, 0.5
# A correlation of thumbnails.
_LEAST_LIKENESS = 0.4
# In Lab units. It keeps the ratio of two all but grey pictures near 1.
_GREY = 2.0


@dataclass(frozen=True)
class Finding:
    subject: str
    measured: str
    # What is plainly wrong, and what to try. Empty if nothing is.
    fault: str = ""


def round_trip(tiles: Sequence[Picture], decoded: Sequence[Picture]) -> Finding:
    decibels = np.mean([psnr(*pair) for pair in zip(decoded, tiles, strict=True)])
    colour, alike = _chroma_ratio(decoded, tiles), np.mean(list(map(_likeness, decoded, tiles)))
    wrong = alike < _LEAST_LIKENESS or not _LEAST_CHROMA <= colour <= 1 / _LEAST_CHROMA
    return Finding(
        "VAE round trip",
        f"{decibels:.1f} dB, chroma {colour:.2f}, likeness {alike:.2f}",
        "it does not give the tiles back; check its weights, or name another in backbone.vae" * bool(wrong),
    )


def drawing(name: str, pictures: Sequence[Picture], reconstructs: Picture | None) -> Finding:
    if invalid := sum(not is_valid(picture) for picture in pictures):
        fault = "check the weights, or set compute.half_precision to false"
        return Finding(name, f"{invalid} of {len(pictures)} images are black or flat", fault)
    if reconstructs is None:
        return Finding(name, f"{len(pictures)} valid images")
    alike = np.mean([_likeness(picture, reconstructs) for picture in pictures])
    fault = "nothing of the tile is left; check that the UNet, VAE, LoRA and ControlNet belong together"
    return Finding(name, f"likeness to the tile {alike:.2f}", fault * bool(alike < _LEAST_LIKENESS))


def structure_cost(name: str, structured: Sequence[Picture], plain: Sequence[Picture]) -> Finding:
    own, others = (float(np.mean([detail(luma(one)) for one in pictures])) for pictures in (structured, plain))
    kept, colour = own / max(others, 1e-9), _chroma_ratio(structured, plain)
    return Finding(
        f"{name}: structure",
        f"detail {kept:.2f} and chroma {colour:.2f} of the same without it",
        "it ruins the tile; lower the weights under `structure`" * bool(kept < _LEAST_DETAIL or colour < _LEAST_CHROMA),
    )


def effect(subject: str, pictures: Sequence[Picture], without: Sequence[Picture], remedy: str) -> Finding:
    """One level is no change: rounding alone can move a pixel that far."""
    changes = np.abs(np.array(pictures, int) - without)
    return Finding(
        subject,
        f"changes pixels by {changes.mean():.2f} levels on average, and at most {changes.max()}",
        f"it does nothing; {remedy}" * bool(changes.max() <= 1),
    )


def as_text(findings: Sequence[Finding]) -> str:
    width = max(len(finding.subject) for finding in findings)
    return "\n".join(
        f"{'WRONG' if one.fault else 'ok':6}{one.subject:{width}}  {one.measured}" + f": {one.fault}" * bool(one.fault)
        for one in findings
    )


def _chroma_ratio(pictures: Sequence[Picture], others: Sequence[Picture]) -> float:
    first, second = (np.mean(list(map(chroma, own))) + _GREY for own in (pictures, others))
    return float(first / second)


def _likeness(picture: Picture, tile: Picture) -> float:
    """The correlation of their lumas at 32 px, from -1 to 1; 0 if either is flat."""
    first, second = (luma(resize(one, (32, 32))).ravel() for one in (picture, tile))
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
