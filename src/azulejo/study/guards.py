"""Refusals that keep a run from destroying or mixing what the user has."""

import os
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from azulejo import migrations
from azulejo.cluster import watching
from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json
from azulejo.files.manifest import FORMAT_VERSION
from azulejo.metrics.space import load_space
from azulejo.study.config import Config
from azulejo.study.record import RunRecord
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles


def open_results(results: Path, to_run: bool) -> BaseFileLock | None:
    """Check that the folder is a study's or a new one, and bring it to today's format. Returns its lock, if held."""
    if results.is_file():
        raise InputError(f"{results} is a file; choose a folder for the results")
    if migrations.are_due(results):
        lock = lock_results(results)
        migrations.migrate(results)
        lock.release()
    if (results / paths.CLAIM).exists():
        return lock_results(results) if to_run else None
    if foreign := sorted(path.name for path in results.glob("[!.]*") if path.name != "logs" and not _is_empty(path)):
        raise InputError(
            f"{results} holds files that azulejo did not make, such as {foreign[0]}; choose a new or empty results"
            " folder"
        )
    return None


def lock_results(results: Path) -> BaseFileLock:
    """Held until it is released or the process ends, however it ends."""
    results.mkdir(parents=True, exist_ok=True)
    lock = FileLock(results / ".lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is at work in {results}; wait for it to end, or stop it") from None
    if jobs := " ".join(watching.jobs_left_running(results)):
        lock.release()
        raise InputError(
            f"Slurm jobs of an earlier run are still at work in {results}; wait for them, as what they make is kept,"
            f" or run: scancel {jobs}"
        )
    return lock


def refuse_apostrophes(settings: list[str]) -> None:
    """Snakemake writes `--config` into each Slurm script without escaping an apostrophe."""
    if quoted := next((setting for setting in settings if "'" in setting), None):
        raise InputError(
            f"Snakemake cannot pass the apostrophe in --config {quoted} to a Slurm job; put that setting in a file, and"
            " name the file with --configfile"
        )


def keep_outside(path: Path, results: Path) -> None:
    """Jobs replace and move files in the results folder, so no input may lie there."""
    if path.resolve().is_relative_to(results.resolve()):
        raise InputError(
            f"{path} lies inside the results folder, where jobs replace files; copy it out, or choose another results"
            " folder"
        )


def protect_inputs(config: Config, tiles: Tiles, sources: Sources) -> None:
    results = Path(config.results).resolve()
    named = {"annotations": config.annotations, "style.space": config.style.space}
    named |= {f"methods.{name}.folder": method.folder for name, method in config.methods.items()}
    inputs = [sources.locate(key, text) for key, text in named.items() if text]
    photos = {path for row in tiles.all_rows for path in (row.image, row.mask) if path}
    for path in [*inputs, *{path if os.path.islink(path) else path.parent for path in photos}]:
        keep_outside(path, results)
    sheet = inputs[0]
    if sheet.is_dir() and not (sheet / "annotations.csv").exists() and results.is_relative_to(sheet.resolve()):
        raise InputError(f"the results would lie inside {sheet} and be read as photos; choose another results folder")


def refuse_other_study(results: Path, earlier: RunRecord, now: RunRecord) -> None:
    photos = {name: tile["photo"] for name, tile in earlier.tiles.items()}
    same_photo = not set(photos.values()).isdisjoint(tile["photo"] for tile in now.tiles.values())
    # Photos that were all exported again are still the same study, if its tiles have kept their ids.
    if photos and not same_photo and photos.keys() != now.tiles.keys():
        raise InputError(
            f"{results} holds a study of {len(photos)} tiles, such as '{min(photos)}', with no photo in common with"
            " this sheet; check `annotations`, or choose another results folder"
        )


def backbone_claim(config: Config, sources: Sources) -> dict[str, Any]:
    """What `backbone.json` is to say. The same weights may move, and those in one place may change."""
    claim: dict[str, Any] = {"format": FORMAT_VERSION, **config.backbone.model_dump(include={"name", "model"})}
    claim["identity"] = sources.backbone()["backbone"].identity
    path = Path(config.results, paths.CLAIM)
    if path.exists() and "name" in (owner := read_json(path)):
        same_place = owner["model"].partition("@")[0] == claim["model"].partition("@")[0]
        if owner["name"] != claim["name"] or not (same_place or owner["identity"] == claim["identity"]):
            raise InputError(
                f"{config.results} holds results of the backbone '{owner['name']}' ({owner['model']}), not of"
                f" '{claim['name']}' ({claim['model']}); add the --configfile that made them, or choose another results"
                " folder"
            )
    return claim


def check_pinned_space(path: Path, config: Config, sources: Sources) -> None:
    space, encoder = load_space(path), sources.encoder()["encoder"]
    if space.fitted_on == "simulated ratings":
        raise InputError(f"config: style.space: {path} was fitted on simulated raters and cannot score a study")
    same_encoder = space.encoder_identity.partition("@")[0] == encoder.identity.partition("@")[0]
    if space.size != config.backbone.size or not same_encoder:
        raise InputError(
            f"config: style.space: {path} needs {space.size} px and the encoder {space.encoder}; use those, or unpin it"
        )


def _is_empty(path: Path) -> bool:
    return path.is_dir() and not any(inner.is_file() for inner in path.rglob("*"))
