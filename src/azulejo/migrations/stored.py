"""Taking the costly results of formats 1 and 2 into today's store."""

import shutil
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from azulejo.collection.fingerprints import fingerprint
from azulejo.diffusion.lora.header import training_record
from azulejo.errors import InputError
from azulejo.files import digest, paths
from azulejo.files.atomic import copy, link, read_json
from azulejo.files.png import intact_settings, read_png
from azulejo.files.store import CHECKPOINT, FOLDER, Entry, Seal, Store
from azulejo.files.weights import KINDS, LORA
from azulejo.geometry import tolerant
from azulejo.migrations.manifests import Earlier
from azulejo.migrations.structure import structure_version
from azulejo.steps import align, samples
from azulejo.steps.restore import restoration_key

_FACTS = ("first_timestep", "steps_run", "shrunk_steps", "picture")
_NOT_IN_THE_RECIPE = (*_FACTS, "method", "reference", "seed", "stamp", "structure_version")


def take_over(results: Path, manifests: list[Earlier]) -> None:
    store = Store(results)
    # By the hash of a file, or by the path of an entry.
    makers = {sha: earlier.made_by for earlier in manifests for sha, _ in earlier.content["files"].values()}
    makers |= {entry: earlier.made_by for earlier in manifests for entry in earlier.content.get("stored", ())}
    keep = partial(_keep, store, makers)
    for old_seal in store.folder.glob("*/*/manifest.json"):
        content = read_json(old_seal)
        files = {name: sha for name, (sha, _) in content["files"].items()}
        made_by = _made_by(makers, [old_seal.parent.relative_to(results).as_posix(), *files.values()])
        Entry(old_seal.parent, Seal(files, content["data"], made_by)).save_seal()
        old_seal.unlink()
    _images(results, keep)
    _tiles(results, keep)
    _adapters_of_format_1(results, store, keep)
    _fingerprints(results, store)
    _restorations(store, manifests)
    for folder in (*store.folder.glob("images/??"), store.folder / "alignments"):
        shutil.rmtree(folder, ignore_errors=True)
    # What is shown is a copy from now on, so that an edit of it reaches neither the store nor the history.
    for shown in (results / name for earlier in manifests for name in earlier.content["files"]):
        if shown.is_file() and shown.stat().st_nlink > 1:
            copy(shown, shown)


Keep = Callable[[str, dict[str, Path], dict[str, Any]], None]


def _keep(store: Store, makers: dict[str, Any], key: str, files: dict[str, Path], data: dict[str, Any]) -> None:
    if not store.sealed(key):
        hashes = {}
        for name, file in files.items():
            is_shown = file.relative_to(store.folder.parent).parts[0] not in (FOLDER, paths.HISTORY)
            hashes[name] = digest.of_file((copy if is_shown else link)(file, store.folder / key / name))
        Entry(store.folder / key, Seal(hashes, data, _made_by(makers, hashes.values()))).save_seal()


def _made_by(makers: dict[str, Any], names: Iterable[str]) -> Any:
    return next((makers[name] for name in names if name in makers), [{"device": "unknown"}])


def _images(results: Path, keep: Keep) -> None:
    """Each carries its whole recipe, from which its new key follows."""
    version_of = cache(partial(structure_version, results))
    for file in (*results.glob("store/images/??/*.png"), *results.glob("images/**/*.png")):
        if "stamp" in (settings := intact_settings(file)):
            recipe = {name: value for name, value in settings.items() if name not in _NOT_IN_THE_RECIPE}
            recipe["versions"] = {}
            if structure := recipe["guides"]["structure"]:
                registers = structure["registration"] and "reference_picture" in recipe and recipe["group"] != "none"
                version = settings.get("structure_version", 1)
                recipe["versions"]["diffusion.structure"] = version_of(version, registers, "vae" in recipe["models"])
            key = samples.image_key(recipe, settings["seed"])
            keep(key, {samples.STORED_NAME: file}, {name: settings[name] for name in _FACTS})


def _tiles(results: Path, keep: Keep) -> None:
    """Those in the history too, by which a dry run can tell that going back costs no training."""
    for state in (results, *results.glob(f"{paths.HISTORY}/[0-9]*")):
        for file in (*state.glob("tiles/**/*.png"), *state.glob("experiments/tiles/**/*.png")):
            if "stamp" in (found := intact_settings(file)):
                # Format 2 did not look inside a frame, and so took lettering for symmetric.
                if tolerant.settle(found["scores"]) in tolerant.INSIDE_THE_FRAME:
                    found["scores"] = tolerant.move_scores(read_png(file))
                keep(f"tiles/{found['stamp']}", {align.STORED_NAME: file}, found)


def _adapters_of_format_1(results: Path, store: Store, keep: Keep) -> None:
    for adapter in results.glob(f"lora/**/{LORA.files[0]}"):
        files = {name: adapter.with_name(name) for name in LORA.files}
        if (stamp := _record(adapter).get("stamp")) and all(map(Path.is_file, files.values())):
            keep(f"adapters/{stamp}", files, {})
    # An unfinished training lay beside the finished one.
    for unfinished in results.glob(f"lora/**/{CHECKPOINT}"):
        import torch

        link(unfinished, store.folder / "adapters" / torch.load(unfinished, "cpu")["key"] / CHECKPOINT)
        unfinished.unlink()


def _fingerprints(results: Path, store: Store) -> None:
    """These weights carry none of their training tiles, so their entries get them, from the state that shows them."""
    of_file = cache(lambda tile: fingerprint(read_png(tile)))
    for state in (results, *results.glob(f"{paths.HISTORY}/[0-9]*")):
        for record in (_record(file) for kind in KINDS for file in state.glob(f"{kind.top_folder}/**/*.safetensors")):
            entry = store.sealed(f"adapters/{record.get('stamp')}")
            if entry and "fingerprints" not in entry.seal.data:
                tiles = {name: state / f"tiles/{name}.png" for name in record["tiles"]}
                entry.seal.data["fingerprints"] = {
                    name: of_file(tile) for name, tile in tiles.items() if tile.is_file()
                }
                entry.save_seal()


def _restorations(store: Store, manifests: list[Earlier]) -> None:
    """Format 2 keyed them on the digests of the manifests that their job read."""
    by_digest = {earlier.content["digest"]: earlier.content for earlier in manifests}
    for restoration in (earlier.content for earlier in manifests if earlier.rule == "restore"):
        read = [by_digest[needed] for needed in restoration["needs"].values() if needed in by_digest]
        adapter = next((job["files"][job["data"]["adapter"]][0] for job in read if "adapter" in job["data"]), None)
        commits = ["{repository}@{commit}".format(**job["data"]) for job in read if "commit" in job["data"]]
        new = store.folder / restoration_key(restoration["key"], adapter, commits)
        for old in (store.folder.parent / name for name in restoration.get("stored", ())):
            if old.exists() and not new.exists():
                old.rename(new)


def _record(weights: Path) -> dict[str, Any]:
    try:
        return training_record(weights) or {}
    except InputError:
        return {}
