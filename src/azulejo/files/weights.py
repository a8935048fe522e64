"""The two kinds of weights that a study trains, and where each lies in the results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class WeightsKind:
    noun: str
    # The key of the config that lists them.
    section: str
    # The role of the model that they are trained from.
    model_role: str
    top_folder: str
    # The weights come first.
    files: tuple[str, ...]

    def folder(self, name: str, run: int = 0) -> str:
        return f"{self.top_folder}/{name}" + (f"/run-{run}" if run else "")

    def file(self, name: str) -> str:
        """The weights of the first run."""
        return f"{self.folder(name)}/{self.files[0]}"


_ADAPTER_FILES = ("adapter.safetensors", "adapter.kohya.safetensors", "loss.json")
LORA = WeightsKind("LoRA", "loras", "backbone", "lora", _ADAPTER_FILES)
NETWORK = WeightsKind("network", "networks", "symmetric", "networks", ("network.safetensors", "loss.json"))
KINDS = (LORA, NETWORK)


def kind_of(training_record: Mapping[str, Any]) -> WeightsKind:
    return NETWORK if "vocabulary" in training_record else LORA
