"""From the merged config files to a checked config, or to messages that name each fault."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError, create_model

from azulejo.errors import InputError
from azulejo.files.modules import load_module
from azulejo.study.config import Config
from azulejo.study.experiments import find_experiments


def config_model(workflow_folder: Path) -> type[Config]:
    """The config with a section for each experiment, under the experiment's name."""
    sections = {name: load_module(module).Settings for name, module in find_experiments(workflow_folder).items()}
    if taken := sections.keys() & Config.model_fields.keys():
        raise InputError(f"the experiment '{min(taken)}' has the name of a config key; rename its module")
    fields: dict[str, Any] = {name: (settings, settings()) for name, settings in sections.items()}
    return create_model("Config", __base__=Config, **fields)


def parse_config(raw: dict[str, Any], workflow_folder: Path) -> Config:
    model = config_model(workflow_folder)
    try:
        return model.model_validate(_with_real_nulls(raw))
    except ValidationError as error:
        known = list(_key_paths(model.model_json_schema()))
        raise InputError("\n".join(f"config: {_explain(fault, known)}" for fault in error.errors())) from None


def _explain(fault: Any, known: list[tuple[str, ...]]) -> str:
    key, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key; {_advice(tuple(map(str, fault['loc'])), known)}"
    given = "" if isinstance(fault["input"], dict) else f" (given: {fault['input']!r})"
    return f"{key}: {message}{given}" if key else str(message)


def _advice(given: tuple[str, ...], known: list[tuple[str, ...]]) -> str:
    """A misspelt key of the same section, or the section that has this very key."""
    beside = [
        path[-1]
        for path in known
        if len(path) == len(given) and all(key in ("NAME", typed) for key, typed in zip(path[:-1], given, strict=False))
    ]
    if elsewhere := [".".join(path) for path in known if path[-1] == given[-1]]:
        return f"did you mean {' or '.join(elsewhere)}?"
    meant = get_close_matches(given[-1], beside, 1, 0.7)
    return f"did you mean '{meant[0]}'?" if meant else "see config/README.md"


def _key_paths(schema: dict[str, Any], node: Any = None, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Every key of a JSON schema, with NAME for a name or a position of the user's choosing."""
    node = schema if node is None else node
    if "$ref" in node:
        node = schema["$defs"][node["$ref"].rpartition("/")[2]]
    for option in node.get("anyOf", ()):
        yield from _key_paths(schema, option, above)
    for entry in (node.get("items"), *node.get("patternProperties", {}).values()):
        yield from _key_paths(schema, entry, (*above, "NAME")) if entry else ()
    for name, inner in node.get("properties", {}).items():
        yield (*above, name)
        yield from _key_paths(schema, inner, (*above, name))


def _with_real_nulls(given: Any) -> Any:
    """`--config` hands null over as text."""
    if isinstance(given, dict):
        return {name: _with_real_nulls(entry) for name, entry in given.items()}
    return None if given == "null" else given
