"""Fit the style space on the real tiles, or take the pinned one."""

from pathlib import Path

from azulejo.errors import InputError
from azulejo.files.manifest import read_manifest
from azulejo.metrics.space import fit_space, load_space
from azulejo.steps.contract import Done, Step, Workspace
from azulejo.steps.reading import RealTiles
from azulejo.strict import Strict


class SpaceFitting(Strict):
    encoder: str
    size: int
    weights: list[float]
    # The hash of a pinned space.
    pinned: str | None


def run(
    settings: SpaceFitting, work: Workspace, real: RealTiles, embedding: Path, pinned: Path | None, space: Path
) -> Done:
    encoder = read_manifest(embedding).data["encoder"]
    if pinned:
        fitted = load_space(pinned)
        if fitted.encoder_identity != encoder:
            raise InputError(
                f"{pinned} was fitted with {fitted.encoder_identity}, not {encoder}; set `encoder` to the former"
            )
    else:
        fitted = fit_space(real.read(), settings.weights, settings.encoder, encoder, settings.size)
    return Done([fitted.save(space)], {"space": fitted.id})


STEP = Step("style_space", run, SpaceFitting)
