"""Fit the style space on the real tiles, or take the pinned one."""

from pathlib import Path

from azulejo.errors import InputError
from azulejo.metrics.space import fit_space, load_space
from azulejo.steps.reading import SPACE, real_tiles
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    settings, encoder = work.settings, work.data("tile features")[0]["encoder"]
    if pinned := work.context["pinned"]:
        space = load_space(Path(pinned))
        if space.encoder_identity != encoder:
            raise InputError(
                f"{pinned} was fitted with {space.encoder_identity}, not {encoder}; set `encoder` to the former"
            )
    else:
        space = fit_space(real_tiles(work), settings["weights"], settings["encoder"], encoder, settings["size"])
    return [space.save(work.results / SPACE)], {"space": space.id}
