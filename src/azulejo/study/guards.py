"""Refusals that keep a run from destroying or mixing what the user has."""

import os
from pathlib import Path

from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json
from azulejo.study.adapters import Adapters
from azulejo.study.config import Config
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles


def protect_inputs(config: Config, tiles: Tiles, sources: Sources, adapters: Adapters) -> None:
    """Jobs replace and delete files in the results folder, so nothing of the user's may lie there."""
    results = Path(config.results).resolve()
    named = {
        "annotations": config.annotations,
        "style.space": config.style.space,
        "protocol.corrections": config.protocol.corrections,
    }
    named |= {f"methods.{name}.folder": method.folder for name, method in config.methods.items()}
    inputs = [sources.locate(key, text) for key, text in named.items() if text]
    photos = {path for row in tiles.all_rows for path in (row.image, row.mask) if path}
    inputs += {path if os.path.islink(path) else path.parent for path in photos}
    for path in inputs:
        if path.resolve().is_relative_to(results):
            raise InputError(
                f"{path} lies inside the results folder, where jobs replace files; copy it out, or choose another"
                " results folder"
            )
    if (
        inputs[0].is_dir()
        and not (inputs[0] / "annotations.csv").exists()
        and results.is_relative_to(inputs[0].resolve())
    ):
        raise InputError(
            f"the results would lie inside {inputs[0]} and be read as photos; choose another results folder"
        )
    for name, (adapter, *_) in adapters.planned.items():
        if (
            adapter.file
            and adapter.file.resolve().is_relative_to(results)
            and adapter.file.resolve().parent != results / paths.lora_folder(name, 0)
        ):
            raise InputError(
                f"config: loras.{name}.file: another LoRA's training could replace {adapter.file}; copy it out of the"
                " results folder"
            )


def claim_results(config: Config, sources: Sources) -> dict[str, str]:
    """What `backbone.json` is to say. The same weights may move, and those in one place may change."""
    claim = {
        "name": config.backbone.name,
        "model": config.backbone.model,
        "identity": sources.backbone()["backbone"].identity,
    }
    path = Path(config.results, paths.CLAIM)
    if path.exists():
        owner = read_json(path)
        same_place = owner["model"].partition("@")[0] == claim["model"].partition("@")[0]
        if owner["name"] != claim["name"] or not (same_place or owner["identity"] == claim["identity"]):
            raise InputError(
                f"{config.results} holds results of the backbone '{owner['name']}' ({owner['model']}), not of"
                f" '{claim['name']}' ({claim['model']}); add the --configfile that made them, or choose another results"
                " folder"
            )
    return claim


def check_pinned_space(path: Path, config: Config, sources: Sources) -> None:
    from azulejo.metrics.space import load_space

    space, encoder = load_space(path), sources.encoder()["encoder"]
    if space.fitted_on == "simulated ratings":
        raise InputError(f"config: style.space: {path} was fitted on simulated raters and cannot score a study")
    same_encoder = space.encoder_identity.partition("@")[0] == encoder.identity.partition("@")[0]
    if space.size != config.backbone.size or not same_encoder:
        raise InputError(
            f"config: style.space: {path} needs {space.size} px and the encoder {space.encoder}; use those, or unpin it"
        )
