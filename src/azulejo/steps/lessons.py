"""From the plan's training tiles to the trainer's examples."""

from collections.abc import Mapping
from pathlib import Path

from azulejo.diffusion.lora.examples import Example
from azulejo.steps.settings.training import Lesson
from azulejo.steps.tile import Tile


def as_examples(lessons: Mapping[str, Lesson], tiles: Mapping[str, Tile], results: Path) -> list[Example]:
    return [
        Example(results / tiles[name].image, **lesson.model_dump(), group=tiles[name].group, size=tiles[name].size)
        for name, lesson in lessons.items()
    ]
