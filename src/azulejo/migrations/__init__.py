"""All that knows an older format. A results folder is brought to the current one once, and in place.

Format 1 has no store, and each manifest has its job's key in its name. Format 2 has a store of hard links, with an
image's method in its key. Each step can be done again after a kill, and the folder's format is raised last.
"""

from pathlib import Path
from typing import Any

from azulejo.errors import InputError
from azulejo.files import paths
from azulejo.files.atomic import read_json, write_json
from azulejo.files.manifest import FORMAT_VERSION

# What a run of format 1 could leave before it claimed its folder.
_BEFORE_THE_CLAIM = {"jobs", "logs", "models", "pocket_build"}


def are_due(results: Path) -> bool:
    if not (results / paths.CLAIM).exists():
        return any(results.glob("jobs/*/*.json")) and {path.name for path in results.glob("[!.]*")} <= _BEFORE_THE_CLAIM
    version: int = _claim(results).get("format", 0)
    if version > FORMAT_VERSION:
        raise InputError(f"{results} is from a later azulejo; upgrade, or choose another results folder")
    return version < FORMAT_VERSION


def migrate(results: Path) -> None:
    """Afterwards every job is stale, and finds its adapter, tiles and images in the store."""
    from azulejo.migrations import manifests, stored

    # A folder that had no claim must not pass for someone else's if this is cut short.
    write_json(results / paths.CLAIM, claim := _claim(results))
    earlier = manifests.read_all(results)
    stored.take_over(results, earlier)
    manifests.write_record(results, earlier)
    manifests.rewrite(results, earlier)
    write_json(results / paths.CLAIM, claim | {"format": FORMAT_VERSION})


def first_installed_files() -> dict[str, str]:
    """The hashes of the workflow's files in a study folder of format 1, which does not say what was installed in it."""
    hashes: dict[str, str] = read_json(Path(__file__).with_name("format_1_files.json"))
    return hashes


def _claim(results: Path) -> dict[str, Any]:
    return dict(read_json(results / paths.CLAIM)) if (results / paths.CLAIM).exists() else {}
