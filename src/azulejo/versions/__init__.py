"""Result versions, by which an upgrade reruns only what now gives other results.

`released.json` has an entry for each costly step, and for each part that only some results go through, such as
`diffusion.structure`. An entry maps the digest of the released code to the version of its results. Code that has been
edited matches no entry, so its own digest is its version. `python -m azulejo.versions` updates the entries.
"""

from functools import cache
from pathlib import Path
from typing import Any

from azulejo.files.atomic import read_json
from azulejo.versions.code import code_digest

RELEASED = Path(__file__).with_name("released.json")


@cache
def result_version(module: str) -> Any:
    """What the results of a module of the package are keyed on."""
    return version_of(module, versioned_code(module))


def version_of(name: str, found: str) -> Any:
    """The version that stands for the digest `found`, if that is the released one, and else the digest itself."""
    entry = _entries().get(name, {})
    return entry["version"] if entry.get("digest") == found else found


def versioned_code(module: str) -> str:
    """The digest of a module's code. One with an entry leaves out the parts that have entries of their own."""
    parts = frozenset(name for name in _entries() if not name.startswith("azulejo.steps."))
    return code_digest(module, parts if module in _entries() else frozenset())


@cache
def _entries() -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = read_json(RELEASED)
    return entries
