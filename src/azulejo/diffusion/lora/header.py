"""What an adapter file says of itself, read without loading it."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, FiniteFloat
from safetensors import SafetensorError, safe_open

from azulejo.errors import InputError
from azulejo.files.atomic import read_json


class PeftSettings(BaseModel):
    """Those of peft's settings that decide an adapter's strength."""

    lora_alpha: FiniteFloat | None = None
    alpha_pattern: dict[str, FiniteFloat] | None = None
    use_rslora: bool | None = None


def read_metadata(path: Path) -> dict[str, str]:
    return _header(path)[0]


def training_record(path: Path) -> dict[str, Any] | None:
    """What azulejo trained it on; None for an adapter from elsewhere."""
    record: dict[str, Any] | None = json.loads(read_metadata(path).get("azulejo", "null"))
    return record


def clip_skip(path: Path) -> int:
    """The layer of the text encoder that it was trained on, counted from the end as kohya does: 1 is the last."""
    stated = read_metadata(path).get("ss_clip_skip", "")
    return max(1, int(stated)) if stated.isdecimal() else 1


def peft_config_of(path: Path) -> Path | None:
    """The file that holds the alpha of an adapter which peft saved; None for any other adapter."""
    metadata, keys = _header(path)
    if "lora_adapter_metadata" in metadata or not any(key.startswith("base_model.model.") for key in keys):
        return None
    if not (config := path.with_name("adapter_config.json")).is_file():
        raise InputError(
            f"{path} has peft's names (base_model.model.*), and peft keeps the strength in {config.name}; put that"
            ' file beside it, or write one such as {"lora_alpha": 8}'
        )
    return config


def peft_settings(path: Path, network: str) -> PeftSettings:
    """For `unet` or `text_encoder`. peft keeps them in a file beside the adapter, and diffusers in its metadata."""
    config = peft_config_of(path)
    try:
        stated = read_json(config) if config else json.loads(read_metadata(path).get("lora_adapter_metadata", "{}"))
        settings = PeftSettings(**{key.removeprefix(f"{network}."): value for key, value in stated.items()})
    except (ValueError, AttributeError) as error:
        reason = " ".join(str(error).splitlines()[:3])
        raise InputError(f"{config or path} does not hold peft's settings ({reason}); restore it") from None
    if config and settings.lora_alpha is None:
        raise InputError(f"{config} has no lora_alpha, which is the adapter's strength; restore it")
    return settings


def _header(path: Path) -> tuple[dict[str, str], list[str]]:
    try:
        with safe_open(path, "numpy") as file:
            return dict(file.metadata() or {}), file.keys()
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a readable safetensors file ({error}); export the LoRA as one") from None
