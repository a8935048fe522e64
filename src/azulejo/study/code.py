"""A digest of the code behind a rule: every module that it imports, without comments, layout or messages."""

import ast
from functools import cache
from pathlib import Path
from typing import Any

from azulejo.files import digest

PACKAGE = Path(__file__).parent.parent


@cache
def code_digest(module: str | Path) -> str:
    """Of a module of the package, by its name, or of any module by its file."""
    digests: dict[str, str] = {}
    waiting = {module}
    while waiting:
        one = waiting.pop()
        name, source = (one, _source(one)) if isinstance(one, str) else (one.name, one)
        digests[name], imported = _read(source)
        waiting |= imported - digests.keys()
    return digest.of_data(digests)


def own_digest(source: Path) -> str:
    """Of one file, without what it imports."""
    return _read(source)[0]


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _read(source: Path) -> tuple[str, set[str]]:
    """A module's own digest, which takes in the assets that bear its name, and the modules that it imports."""
    named: set[str] = set()
    canonical = _canonical(ast.parse(source.read_bytes()), named)
    assets = sorted(source.parent.glob(f"assets/{source.stem}*"))
    imported = {name for name in named if name.startswith("azulejo.") and _source(name).is_file()}
    return digest.of_data([canonical, [digest.of_file(asset) for asset in assets]]), imported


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
