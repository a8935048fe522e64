"""The samples that a job of drawing is asked for, and the key under which the store keeps each."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, get_args

from pydantic import Field

from azulejo.diffusion.settings import Guides, Hint, Sampling, Task
from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.files import digest
from azulejo.files.png import read_png
from azulejo.files.weights import NETWORK
from azulejo.geometry.laying import default_laying
from azulejo.geometry.square import symmetry_word
from azulejo.palette import palette_of
from azulejo.steps.tile import AlignedTile
from azulejo.strict import Strict, is_none

STORED_NAME = "image.png"


class WeightsInUse(Strict):
    """A LoRA or a fine-tuned network."""

    # The key of its training, or the hash of its file.
    identity: str
    trigger: str
    # Of a file from elsewhere: the hash of peft's config beside it, and the text layer that it was trained on.
    config: str | None = Field(default=None, exclude_if=is_none)
    clip_skip: int | None = Field(default=None, exclude_if=is_none)


class ScaledWeights(WeightsInUse):
    name: str
    run: int
    # A whole number stays one, as 1 and 1.0 would give other keys.
    scale: int | float


class SampleSet(Strict):
    folder: str
    task: Task
    method: str
    guides: Guides
    reference: str
    strength: float | None
    template: str
    words: dict[str, str]
    laying: str
    seeds: list[int]
    # The result versions of the parts that only some methods go through, by module.
    versions: dict[str, int | str]
    # Whether its images have twice the side of the reference.
    doubled: bool = Field(default=False, exclude_if=operator.not_)

    def image(self, seed: int) -> str:
        return f"{self.folder}/{seed}.png"


@dataclass(frozen=True, eq=False)
class Sample:
    of: SampleSet
    seed: int
    tile: AlignedTile
    # All that decides the image but its seed.
    recipe: dict[str, Any]

    @cached_property
    def key(self) -> str:
        return image_key(self.recipe, self.seed)


class Generation(Strict):
    """Sets of images from one set of weights: the backbone with at most one LoRA, or a network."""

    sampling: Sampling
    half_precision: bool
    lora: ScaledWeights | None
    sets: list[SampleSet]
    models: dict[str, str]

    @property
    def by_network(self) -> bool:
        """Whether a symmetric UNet draws them, in place of the backbone."""
        return NETWORK.model_role in self.models

    def why_not_drawn(self, tile: AlignedTile) -> str:
        """The end of a sentence about a reference that gets no images; empty for any other."""
        return why_not_served(tile.group, tile.size) if self.by_network else ""

    def samples_of(
        self,
        of: SampleSet,
        tile: AlignedTile,
        models: Mapping[str, str],
        weights_hash: str | None,
        code: str,
        results: Path,
    ) -> list[Sample]:
        """`models` names each model by its content or commit."""
        unused_hints = set(get_args(Hint)) - {control.hint for control in of.guides.control}
        recipe = self.model_dump(mode="json", include={"sampling", "half_precision"})
        recipe |= of.model_dump(mode="json", include={"task", "guides", "strength", "versions"})
        recipe |= {
            "code": code,
            "models": {role: name for role, name in models.items() if role not in unused_hints},
            "lora": self.lora and {"file": weights_hash, **self.lora.model_dump(exclude={"name", "run", "identity"})},
            "prompt": _prompt(of, tile, results),
            "size": [2 * side for side in tile.size] if of.doubled else tile.size,
        }
        if of.strength or of.guides.control:
            recipe["reference_picture"] = tile.picture
        if self.by_network or of.guides.structure:
            recipe["group"] = tile.group
        if of.guides.structure:
            recipe["laying"] = of.laying or default_laying(tile.group, tile.square)
        return [Sample(of, seed, tile, recipe) for seed in of.seeds]


def image_key(recipe: Mapping[str, Any], seed: int) -> str:
    return f"images/{digest.of_data([recipe, seed])}"


def filled_in(template: str, words: Mapping[str, str]) -> str:
    return " ".join(re.sub(r"\{(\w+)\}", lambda found: words[found[1]], template).split())


def _prompt(of: SampleSet, tile: AlignedTile, results: Path) -> str:
    words = of.words | {"symmetry": symmetry_word(tile.group)}
    if "{palette}" in of.template:
        words["palette"] = _palette(results / tile.image)
    return filled_in(of.template, words)


@cache
def _palette(image: Path) -> str:
    return palette_of(read_png(image))
