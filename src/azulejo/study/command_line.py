"""What Snakemake would drop in silence: a second `--config` or `--configfile`, and the first of two equal keys."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import yaml

from azulejo.errors import InputError


def refuse_repetitions(arguments: Sequence[str], config_files: Iterable[Path]) -> None:
    names = [argument.partition("=")[0] for argument in arguments]
    files = [name for name in names if name.startswith("--configf")]
    for option, count in {"--configfile": len(files), "--config": len(_config_options(arguments))}.items():
        if count > 1:
            raise InputError(
                f"{option} stands {count} times, and only the last would count; put all after one {option}"
            )
    settings = [setting.partition("=") for setting in config_settings(arguments)]
    # Two mappings under one key are merged.
    for key, count in Counter(key for key, _, value in settings if not value.startswith("{")).items():
        if count > 1:
            raise InputError(f"--config sets {key} {count} times, and only the last would count; keep one")
    texts = {f"--config {key}": value for key, _, value in settings}
    for where, text in (texts | {str(path): Path(path).read_text("utf-8") for path in config_files}).items():
        with suppress(yaml.YAMLError):
            _refuse_repeated_keys(yaml.compose(text, yaml.SafeLoader), where)


def config_settings(arguments: Sequence[str]) -> list[str]:
    """Each KEY=VALUE after `--config`."""
    after = [arguments[at + 1 :] for at in _config_options(arguments)]
    return [setting for rest in after for setting in takewhile(lambda value: not value.startswith("-"), rest)]


def _config_options(arguments: Sequence[str]) -> list[int]:
    return [
        at for at, argument in enumerate(arguments) if argument.partition("=")[0] == "--config" or argument[:2] == "-C"
    ]


def _refuse_repeated_keys(node: yaml.Node | None, where: str) -> None:
    lines: dict[str, int] = {}
    for key, inner in node.value if isinstance(node, yaml.MappingNode) else ():
        name, line = str(key.value), key.start_mark.line + 1
        if name in lines:
            raise InputError(
                f"{where}: the key '{name}' stands twice, in lines {lines[name]} and {line}, and only the last would"
                " count; join the two"
            )
        lines[name] = line
        _refuse_repeated_keys(inner, where)
    for inner in node.value if isinstance(node, yaml.SequenceNode) else ():
        _refuse_repeated_keys(inner, where)
