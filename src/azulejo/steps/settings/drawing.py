"""Settings of the steps that draw, and the stamps under which images are kept."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import Field

from azulejo.diffusion.settings import Guides, Hint, Sampling, Task
from azulejo.files import digest
from azulejo.files.paths import slug
from azulejo.geometry.laying import default_laying
from azulejo.geometry.square import class_of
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
    # `structure` has a result version of its own, so that a change in it redraws no other method.
    structure_version: int | None = Field(default=None, exclude_if=is_none)

    def image(self, seed: int) -> str:
        return f"{self.folder}/{seed}.png"


class Generation(Strict):
    """Sets of images from one backbone and one LoRA."""

    sampling: Sampling
    half_precision: bool
    lora: ScaledLora | None
    sets: list[SampleSet]
    models: dict[str, str]

    def recipe(
        self, samples: SampleSet, tile: Tile, models: Mapping[str, str], adapter_hash: str | None, code: str
    ) -> dict[str, Any]:
        """All that decides a set's images but their seeds. `models` names each model by its content or commit."""
        words = samples.words | {"symmetry": class_of(tile.group).replace("none", "no")}
        prompt = " ".join(re.sub(r"\{(\w+)\}", lambda found: words[found[1]], samples.template).split())
        lora = self.lora and {"file": adapter_hash, **self.lora.model_dump(exclude={"name", "run", "identity"})}
        unused = set(get_args(Hint)) - {control.hint for control in samples.guides.control}
        recipe = self.model_dump(mode="json", include={"sampling", "half_precision"})
        recipe |= samples.model_dump(mode="json", exclude={"folder", "template", "words", "laying", "seeds"})
        recipe |= {"models": {role: name for role, name in models.items() if role not in unused}}
        recipe |= {"code": code, "lora": lora, "prompt": prompt, "size": tile.size}
        if samples.strength or samples.guides.control:
            recipe["reference_picture"] = tile.picture
        if samples.guides.structure:
            recipe |= {"group": tile.group, "laying": samples.laying or default_laying(tile.group, tile.square)}
        return recipe


def image_stamp(recipe: Mapping[str, Any], seed: int) -> str:
    return digest.of_data([recipe, seed])


def format_1_stamp(recipe: Mapping[str, Any], seed: int) -> str:
    """The stamp of the same image from the first version of `structure`, which only ever moved latents."""
    return image_stamp({key: value for key, value in recipe.items() if key != "structure_version"}, seed)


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
