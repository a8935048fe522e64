"""The manifests of formats 1 and 2."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azulejo.diffusion.prompts import prompts_in
from azulejo.files import digest, paths
from azulejo.files.atomic import read_json, write_json
from azulejo.files.manifest import Manifest, WhenOutdated
from azulejo.files.store import FOLDER, Store, mark_as_pinned

_STAY = ("pretrain", "try_models")
_WITHOUT_TORCH = ("align_reference", "align_tiles", "measures", "tile_measures")
_STORED = """align_reference align_tiles train_lora train_network validate_lora generate restore controls import_images
    measures features tile_measures tile_features loss_curves""".split()


@dataclass
class Earlier:
    path: Path
    rule: str
    name: str
    content: dict[str, Any]

    @property
    def made_by(self) -> list[dict[str, Any]]:
        """A job that only found its results again wrote its own record over theirs, and loaded no torch."""
        run = self.content["run"]
        if "torch" not in run.get("packages", ()) and self.rule not in _WITHOUT_TORCH:
            return [{"device": "unknown"}]
        return [
            {"device": "cpu"} | {key: run[key] for key in ("device", "threads", "seconds", "packages") if key in run}
        ]


def read_all(results: Path) -> list[Earlier]:
    found = []
    # Format 1 has the manifests of generation beside their images.
    for path in sorted([*results.glob("jobs/**/[!.]*.json"), *results.glob("images/**/[!.]*.json")]):
        top, rule, *rest = path.relative_to(results).with_suffix("").parts
        with suppress(ValueError, KeyError, TypeError):
            if (content := read_json(path))["format"] < 3:
                if top == "images":
                    rule, rest = "generate", ["earlier", digest.of_data([rule, rest])]
                content.setdefault("key", path.stem.rpartition(".")[2])
                found.append(Earlier(path, rule, "/".join(rest), content))
    return found


def write_record(results: Path, manifests: list[Earlier]) -> None:
    """Format 1 has no record of its last run, and format 2 does not mark what is pinned."""
    path = results / FOLDER / "record.json"
    photos: dict[str, str] = next(
        (earlier.content["data"]["photos"] for earlier in manifests if earlier.rule == "ingest"), {}
    )
    record: dict[str, Any] = (
        read_json(path) if path.exists() else {"tiles": {name: {"photo": sha} for name, sha in photos.items()}}
    )
    for version in record.get("pins", {}).values():
        mark_as_pinned(results / version)
    provenance = read_json(results / paths.PROVENANCE) if (results / paths.PROVENANCE).exists() else {}
    record.setdefault("accepted_prompts", list(prompts_in(record.get("config") or provenance.get("config")).values()))
    # With no config to compare with, the next run names no other cause.
    write_json(path, record | {"config": {}, "causes": ["these results are from an earlier release"]})


def rewrite(results: Path, manifests: list[Earlier]) -> None:
    entries = dict(Store(results).entries())
    holders = {sha: key for key, entry in entries.items() for sha in entry.seal.files.values()}
    for earlier in manifests:
        content, path = earlier.content, results / "jobs" / earlier.rule / f"{earlier.name}.json"
        keys = [holders.get(sha) for sha, _ in content["files"].values()]
        keys += [name.removeprefix(f"{FOLDER}/") for name in content.get("stored", ())]
        # Format 1 could take the wrong files for a whole download. The commit to download again is in models/.
        if earlier.rule != "fetch":
            Manifest(
                f"{earlier.rule}/{earlier.name}",
                content["key"],
                content["files"],
                content["data"],
                run=content["run"] | {"code": "", "script": ""},
                outputs=content.get("outputs", []),
                stored={key: entries[key].seal for key in keys if key in entries},
                parts=content.get("parts", []),
                when_outdated=_when_outdated(earlier.rule),
            ).save(path)
        if earlier.rule == "fetch" or path != earlier.path:
            earlier.path.unlink()


def _when_outdated(rule: str) -> WhenOutdated:
    return "stay" if rule in _STAY else "are removed" if rule in _STORED else "move to history"
