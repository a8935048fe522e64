"""Downloading just the files that a model needs from the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import snapshot_download

from azulejo.errors import InputError

_LAYOUT = [
    "model_index.json",
    "scheduler/*",
    "tokenizer/*",
    "unet/config.json",
    "vae/config.json",
    "text_encoder/config.json",
]
_CONFIGS = {"backbone": _LAYOUT, "layout": _LAYOUT, "controlnet": ["config.json"], "encoder": ["*config.json"]}
_DIFFUSERS = [f"diffusion_pytorch_model.{ending}" for ending in ("safetensors", "fp16.safetensors", "bin")]
_TRANSFORMERS = ["model.safetensors", "model.fp16.safetensors", "pytorch_model.bin"]
# For each part, its weight files in order of preference: repositories hold the same weights several times over.
_WEIGHTS = {
    "backbone": [
        [f"{part}/{name}" for name in names]
        for part, names in (("unet", _DIFFUSERS), ("vae", _DIFFUSERS), ("text_encoder", _TRANSFORMERS))
    ],
    "layout": [],
    "controlnet": [_DIFFUSERS],
    "encoder": [
        ["open_clip_model.safetensors", "open_clip_pytorch_model.bin", "model.safetensors", "pytorch_model.bin"]
    ],
}


def download(repository: str, revision: str | None, kind: str) -> Path:
    """The model's folder in the hub's cache. Its name is the commit."""
    folder = _snapshot(repository, revision, _CONFIGS[kind])
    for choices in _WEIGHTS[kind]:
        if not any((folder / name).exists() for name in choices) and not any(
            (_snapshot(repository, folder.name, [name]) / name).exists() for name in choices
        ):
            raise InputError(f"{repository} has none of {', '.join(choices)}; name a repository that holds a {kind}")
    return folder


def _snapshot(repository: str, revision: str | None, patterns: list[str]) -> Path:
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{repository} could not be downloaded ({reason}); check the name and the network, or give a local folder"
        ) from None
