"""A digest of the code behind a rule: every module that it imports, without comments, layout or messages."""

import ast
import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from azulejo.files import digest
from azulejo.files.atomic import read_json, write_json

PACKAGE = Path(__file__).parent.parent
# What the planner keeps in the working directory. All of it may be deleted between runs.
STATE = Path(".snakemake/azulejo")
_OWN_HASH = digest.of_file(Path(__file__))


@cache
def code_digest(module: str | Path) -> str:
    """Of a module of the package, by its name, or of any module by its file, with those that it imports from there."""
    digests: dict[str, str] = {}
    waiting, seen = {module}, {module}
    while waiting:
        one = waiting.pop()
        name, source = (one, _source(one)) if isinstance(one, str) else (_relative(one, module), one)
        digests[name], named = _read(source)
        imported: set[str | Path] = {own for own in named if own.startswith("azulejo.") and _source(own).is_file()}
        if isinstance(one, Path):
            imported |= _beside(Path(module), named)
        waiting, seen = waiting | (imported - seen), seen | imported
    return digest.of_data(digests)


def _relative(source: Path, first: str | Path) -> str:
    return source.relative_to(Path(first).parent).as_posix()


def _beside(source: Path, modules: set[str]) -> set[Path]:
    stems = (source.parent.joinpath(*name.split(".")) for name in modules)
    return {path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()}


def own_digest(source: Path) -> str:
    """Of one file, without what it imports."""
    return _read(source)[0]


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _read(source: Path) -> tuple[str, set[str]]:
    """A module's own digest, which takes in the assets that bear its name, and the modules that it imports."""
    text, assets = (
        source.read_bytes(),
        [digest.of_file(own) for own in sorted(source.parent.glob(f"assets/{source.stem}*"))],
    )
    # Every job checks its code, and parsing it again would add a quarter of a second to each.
    kept = STATE / "code" / digest.of_data([hashlib.sha256(text).hexdigest(), assets, _OWN_HASH])
    if kept.exists():
        known, imported = read_json(kept)
        return known, set(imported)
    named: set[str] = set()
    own = digest.of_data([_canonical(ast.parse(text), named), assets])
    if STATE.is_dir():
        with suppress(OSError):
            write_json(kept, [own, sorted(named)])
    return own, named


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
