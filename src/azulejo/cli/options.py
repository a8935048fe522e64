"""Turning the options that several commands share into what the package takes."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from azulejo.collection.words import VALUES, plain
from azulejo.diffusion.prompts import cut_prompts
from azulejo.errors import InputError
from azulejo.files.paths import as_typed
from azulejo.geometry.square import GROUPS, needs_square


def word(column: str, given: str) -> str:
    if given and plain(given) not in VALUES[column]:
        raise InputError(
            f"--{column} '{given}' is unknown; use one of {', '.join(dict.fromkeys(VALUES[column].values()))}"
        )
    return VALUES[column].get(plain(given), "")


def require_whole(prompt: str, models: Mapping[str, Path]) -> None:
    """A symmetric UNet reads any number of words, and a backbone's text encoder does not."""
    if "backbone" in models and (cut := cut_prompts([prompt], models.get("layout", models["backbone"]))):
        raise InputError(f"the prompt is too long: {cut[prompt]}; shorten it")


def require_fit(symmetry: str, laying: str, shape: tuple[int, ...]) -> None:
    moves = GROUPS.get("diag" if symmetry == "diagonal" else symmetry, ())
    if shape[0] != shape[1] and (laying == "rotate" or any(map(needs_square, moves))):
        raise InputError(f"that symmetry or laying needs a square, but the tile is {shape[1]} x {shape[0]} px")


def protect(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    given = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in given:
            raise InputError(f"{path} is also an input; choose another --out")


def refuse_to_overwrite(outputs: Iterable[Path], made_before: bool) -> None:
    """A command replaces only what an earlier run of it made."""
    if not made_before and (taken := next((path for path in outputs if path.exists()), None)):
        raise InputError(f"{taken} is in the way, and this command did not make it; choose another --out")


def model_folder(name: str, kind: str) -> Path:
    from azulejo.files.hub import download

    repository, _, revision = name.partition("@")
    return path if (path := as_typed(name)).exists() else download(repository, revision or None, kind)
