"""Readable labels for methods and references, where the config and the sheet give none."""

from collections import Counter

from azulejo.collection.row import Row
from azulejo.study.config import Method


def method_labels(methods: dict[str, Method]) -> dict[str, str]:
    """Methods that would read alike keep their names."""
    described = {name: method.label or _described(name, method) for name, method in methods.items()}
    uses = Counter(described.values())
    return {name: label if uses[label] == 1 else f"{label} ({name})" for name, label in described.items()}


def tile_labels(references: list[Row]) -> dict[str, str]:
    described = {
        row.id: row.extra.get("label") or ("Tile" if row.motif == "unknown" else f"{row.motif.capitalize()} tile")
        for row in references
    }
    uses, seen, labels = Counter(described.values()), Counter[str](), {}
    for name, label in described.items():
        seen[label] += 1
        labels[name] = label if uses[label] == 1 else f"{label} {seen[label]}"
    return labels


def _described(name: str, method: Method) -> str:
    parts = {
        "LoRA": method.lora,
        "Deep Shrink": method.shrink,
        "ControlNet": method.control,
        "symmetry": method.structure,
    }
    if method.network:
        return "Symmetric UNet"
    return name if method.folder else " + ".join(part for part, used in parts.items() if used) or "Base model"
