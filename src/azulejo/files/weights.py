"""The two kinds of weights that a study trains, and where each lies in the results."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WeightsKind:
    noun: str
    # The key of the config that lists them, and the rule that trains them.
    section: str
    rule: str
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
LORA = WeightsKind("LoRA", "loras", "train_lora", "backbone", "lora", _ADAPTER_FILES)
NETWORK = WeightsKind(
    "network", "networks", "train_network", "symmetric", "networks", ("network.safetensors", "loss.json")
)
KINDS = (LORA, NETWORK)
TRAINING_RULES = tuple(kind.rule for kind in KINDS)
