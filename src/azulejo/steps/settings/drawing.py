"""Settings of the steps that draw, and the stamps under which images are kept."""

import operator
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import Field

from azulejo.diffusion.settings import Guides, Hint, Sampling, Task
from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.files import digest
from azulejo.files.paths import slug
from azulejo.files.png import read_png
from azulejo.files.weights import NETWORK
from azulejo.geometry.laying import default_laying
from azulejo.geometry.square import class_of
from azulejo.palette import palette_of
from azulejo.steps.tile import Tile
from azulejo.strict import Strict, is_none


class LoraInUse(Strict):
    # The key of its training, or the hash of its file.
    identity: str
    trigger: str
    # Of a file from elsewhere: the hash of peft's config beside it, and the text layer that it was trained on.
    config: str | None = Field(default=None, exclude_if=is_none)
    clip_skip: int | None = Field(default=None, exclude_if=is_none)


class ScaledLora(LoraInUse):
    name: str
    run: int
    # A whole number stays one, as it is in the stamps of stored images.
    scale: int | float


def structure_version(guides: Guides, uses_reference: bool) -> int | None:
    """The result version of `structure`, its own so that a change in it redraws no other method.

    Version 3 differs from 2 only in how it registers a reference.
    """
    if guides.structure is None:
        return None
    return 3 if uses_reference and guides.structure.registration else 2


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
    structure_version: int | None = Field(default=None, exclude_if=is_none)
    # Whether its images have twice the side of the reference.
    doubled: bool = Field(default=False, exclude_if=operator.not_)

    def image(self, seed: int) -> str:
        return f"{self.folder}/{seed}.png"


class Generation(Strict):
    """Sets of images from one set of weights: the backbone with at most one LoRA, or a network."""

    sampling: Sampling
    half_precision: bool
    lora: ScaledLora | None
    sets: list[SampleSet]
    models: dict[str, str]

    @property
    def by_network(self) -> bool:
        """Whether a symmetric UNet draws them, in place of the backbone."""
        return NETWORK.model_role in self.models

    def why_not_drawn(self, tile: Tile) -> str:
        """The end of a sentence about a reference that gets no images; empty for any other."""
        return why_not_served(tile.group, tile.size) if self.by_network else ""

    def recipe(
        self,
        samples: SampleSet,
        tile: Tile,
        models: Mapping[str, str],
        adapter_hash: str | None,
        code: str,
        results: Path,
    ) -> dict[str, Any]:
        """All that decides a set's images but their seeds. `models` names each model by its content or commit."""
        words = samples.words | {"symmetry": class_of(tile.group).replace("none", "no")}
        if "{palette}" in samples.template:
            words["palette"] = palette_of(read_png(results / tile.image))
        prompt = " ".join(re.sub(r"\{(\w+)\}", lambda found: words[found[1]], samples.template).split())
        lora = self.lora and {"file": adapter_hash, **self.lora.model_dump(exclude={"name", "run", "identity"})}
        unused = set(get_args(Hint)) - {control.hint for control in samples.guides.control}
        recipe = self.model_dump(mode="json", include={"sampling", "half_precision"})
        recipe |= samples.model_dump(mode="json", exclude={"folder", "template", "words", "laying", "seeds", "doubled"})
        recipe |= {"models": {role: name for role, name in models.items() if role not in unused}}
        size = [2 * side for side in tile.size] if samples.doubled else tile.size
        recipe |= {"code": code, "lora": lora, "prompt": prompt, "size": size}
        if self.by_network:
            recipe["group"] = tile.group
        if samples.strength or samples.guides.control:
            recipe["reference_picture"] = tile.picture
        if samples.guides.structure:
            recipe |= {"group": tile.group, "laying": samples.laying or default_laying(tile.group, tile.square)}
            if tile.group == "none":
                # Such a reference has no copies to register.
                recipe["structure_version"] = structure_version(samples.guides, uses_reference=False)
        return recipe


def image_stamp(recipe: Mapping[str, Any], seed: int) -> str:
    return digest.of_data([recipe, seed])


def earlier_stamps(recipe: Mapping[str, Any], seed: int) -> list[str]:
    """Of the same image from each earlier version of `structure`. In latents, all versions draw the same."""
    first = {key: value for key, value in recipe.items() if key != "structure_version"}
    versions = range(recipe.get("structure_version", 1) - 1, 0, -1)
    return [image_stamp(first | {"structure_version": number} if number > 1 else first, seed) for number in versions]


class Controls(Strict):
    kinds: tuple[str, ...]
    # By reference, the folders of the images that `mirrored` works on.
    folders: dict[str, list[str]]
    models: dict[str, str]


def mirrored_image(image: str) -> str:
    """Where the control `mirrored` puts its version of a method's image."""
    top, task, _, rest = image.split("/", 3)
    return f"{top}/{task}/mirrored/{rest}"


def repeated_images(kind: str, reference: str) -> list[str]:
    """Where the other controls put their one picture, three times over, as CSCI needs a set."""
    return [f"images/img2img/{kind}/{slug(reference)}/{number}.png" for number in range(3)]


class Restoration(Strict):
    reference: str
    folder: str
    prompt: str
    seed: int
    sampling: Sampling
    size: int
    masks: dict[str, str | None]
    lora: LoraInUse | None = Field(default=None, exclude_if=is_none)
    models: dict[str, str]
