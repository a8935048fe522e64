"""Downloading just the files that a model needs from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import get_cached_repo_tree, snapshot_download
from huggingface_hub.errors import CachedRepoTreeNotFoundError, GatedRepoError, RepositoryNotFoundError

from azulejo.errors import InputError

_LAYOUT = [
    "model_index.json",
    "scheduler/*",
    "tokenizer/*",
    "unet/config.json",
    "vae/config.json",
    "text_encoder/config.json",
]
_CONFIGS = {
    "backbone": _LAYOUT,
    "layout": _LAYOUT,
    "controlnet": ["config.json"],
    "vae": ["config.json"],
    "encoder": ["*config.json"],
}
# Repositories hold the same weights several times over. These are in the order that the loaders prefer.
_DIFFUSERS = [f"diffusion_pytorch_model.{ending}" for ending in ("safetensors", "bin", "fp16.safetensors")]
_TRANSFORMERS = ["model.safetensors", "pytorch_model.bin", "model.fp16.safetensors"]
_OPEN_CLIP = ["open_clip_model.safetensors", "open_clip_pytorch_model.bin"]
_WEIGHTS = {
    "backbone": [
        [f"{part}/{name}" for name in names]
        for part, names in (("unet", _DIFFUSERS), ("vae", _DIFFUSERS), ("text_encoder", _TRANSFORMERS))
    ],
    "layout": [],
    "controlnet": [_DIFFUSERS],
    "vae": [_DIFFUSERS],
    "encoder": [_TRANSFORMERS[:2]],
}


def download(repository: str, revision: str | None, kind: str) -> Path:
    """The model's folder in the hub's cache. Its name is the commit.

    The repository's listing decides which weights it gets, whatever other programs have left in the cache.
    """
    folder = _snapshot(repository, revision, _CONFIGS[kind])
    listed, weights = _listing(repository, folder), []
    for choices in [_OPEN_CLIP] if kind == "encoder" and "open_clip_config.json" in listed else _WEIGHTS[kind]:
        if not (offered := [name for name in choices if name in listed]):
            raise InputError(f"{repository} has none of {', '.join(choices)}; name a repository that holds a {kind}")
        weights.append(offered[0])
    return _snapshot(repository, folder.name, weights) if weights else folder


def _listing(repository: str, folder: Path) -> set[str]:
    try:
        return {file.path for file in get_cached_repo_tree(repository, revision=folder.name)}
    except CachedRepoTreeNotFoundError:
        # A cache that was carried to a machine with no network: only full weights are sure to be the right ones.
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if ".fp16." not in path.name}


def _snapshot(repository: str, revision: str | None, patterns: list[str]) -> Path:
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))
    except GatedRepoError:
        raise InputError(
            f"{repository} is gated; accept its terms at https://huggingface.co/{repository}, then run `hf auth login`"
        ) from None
    except RepositoryNotFoundError:
        raise InputError(
            f"{repository} does not exist, or is private; check the name, or run `hf auth login`"
        ) from None
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{repository} could not be downloaded ({reason}); check the name and the network, or give a local folder"
        ) from None
