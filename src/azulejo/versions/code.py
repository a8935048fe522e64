"""A digest of a module's code and of every module that it imports, without comments, layout or messages."""

import ast
import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json
from azulejo.files.paths import STATE

PACKAGE = Path(__file__).parent.parent
# These move results about, and decide none. An edit of one makes nothing stale.
_PLUMBING = frozenset(
    f"azulejo.{name}"
    for name in """cards compute errors process progress strict diffusion.checkpoint diffusion.prompts files.atomic
    files.digest files.hub files.manifest files.paths files.png files.store files.usage files.weights
    steps.contract steps.device""".split()
)
_OWN_HASH = digest.of_file(Path(__file__))


@cache
def code_digest(module: str | Path, leaving_out: frozenset[str] = frozenset()) -> str:
    """Of a module of the package, by its name, or of any module by its file, with those that it imports from there."""
    digests: dict[str, str] = {}
    waiting, seen = {module}, {module, *leaving_out, *_PLUMBING}
    while waiting:
        current = waiting.pop()
        if isinstance(current, str):
            digests[current], names = _read(_source(current))
            imported: set[str | Path] = set()
        else:
            digests[current.relative_to(Path(module).parent).as_posix()], names = _read(current)
            imported = {*_beside(Path(module), names)}
        imported |= {name for name in names if _is_followed(name, module)}
        waiting, seen = waiting | (imported - seen), seen | imported
    return digest.of_data(digests)


def _is_followed(name: str, start: str | Path) -> bool:
    """Planning decides no result but through a job's settings, which are keyed themselves."""
    is_planning = name.startswith("azulejo.study.") and not str(start).startswith("azulejo.study.")
    return name.startswith("azulejo.") and not is_planning and _source(name).is_file()


def file_digest(source: Path) -> str:
    """Of one file, without what it imports."""
    return _read(source)[0]


def _beside(source: Path, modules: set[str]) -> set[Path]:
    stems = (source.parent.joinpath(*name.split(".")) for name in modules)
    return {path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()}


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _read(source: Path) -> tuple[str, set[str]]:
    """A module's own digest, which takes in the assets that bear its name, and the modules that it imports."""
    text = source.read_bytes()
    assets = [digest.of_file(asset) for asset in sorted(source.parent.glob(f"assets/{source.stem}*"))]
    # Every job checks its code, and parsing it again would add a quarter of a second to each.
    cached = STATE / "code" / digest.of_data([hashlib.sha256(text).hexdigest(), assets, _OWN_HASH])
    if cached.exists():
        known, imported = read_json(cached)
        return known, set(imported)
    imports: set[str] = set()
    found = digest.of_data([_canonical(ast.parse(text), imports), assets])
    if STATE.is_dir():
        with suppress(OSError):
            write_json(cached, [found, sorted(imports)])
    return found, imports


def _canonical(node: Any, imports: set[str]) -> Any:
    """The tree without docstrings, error messages and empty fields, which differ between Python versions."""
    if isinstance(node, list):
        return [_canonical(item, imports) for item in node if not _is_inert(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.Raise):
        return "raise"
    if isinstance(node, ast.Import):
        imports.update(alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        imports.update([str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)])
    fields = {
        name: _canonical(value, imports) for name, value in ast.iter_fields(node) if value is not None and value != []
    }
    if isinstance(node, ast.JoinedStr):
        fields["values"] = [part for part in fields.get("values", []) if part != ["Constant", {"value": "''"}]]
    return [type(node).__name__, fields]


def _is_inert(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
