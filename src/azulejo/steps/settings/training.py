"""Settings of training, and the stamp under which trained weights are kept."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import Field

from azulejo.diffusion.lora.settings import Training
from azulejo.diffusion.symmetric.groups import why_not_served
from azulejo.diffusion.symmetric.settings import FineTuning
from azulejo.files import digest
from azulejo.files.weights import LORA, NETWORK, WeightsKind
from azulejo.steps.tile import Tile
from azulejo.strict import Strict, is_none


class Lesson(Strict):
    caption: str
    design: str
    label: str
    motif: str


class NetworkLesson(Strict):
    """A network measures a tile's colours itself, so a new caption does not train it again."""

    design: str
    # Empty if it is not known.
    motif: str


class WeightsTraining(Strict):
    kind: ClassVar[WeightsKind]
    folder: str
    training: Any
    half_precision: bool
    examples: dict[str, Any]
    models: dict[str, str]
    # Of a checkpoint: the step of the training after which it is taken.
    until: int | None = Field(default=None, exclude_if=is_none)

    @property
    def load(self) -> int:
        """Its work at most, in denoising steps of one image. A step of training costs two."""
        return 2 * (self.until or int(self.training.steps)) * int(self.training.tiles_per_step)

    def usable(self, tiles: Mapping[str, Tile]) -> dict[str, Any]:
        """The examples that it can train on, by tile."""
        return {name: lesson for name, lesson in sorted(self.examples.items()) if not tiles[name].set_aside}

    def steps_on(self, tiles: Mapping[str, Tile]) -> int:
        """The length of the whole training."""
        return int(self.training.steps)

    @staticmethod
    def kept_steps(steps: int) -> list[int]:
        """After which of so many steps a training keeps its weights, besides the last."""
        return sorted({steps * quarter // 4 for quarter in (1, 2, 3)} - {0})

    def stamp(self, tiles: Mapping[str, Tile], models: Mapping[str, str], code: str) -> str:
        """A digest of all that decides the weights. `models` names each model by its content or commit."""
        lessons = {name: lesson.model_dump() for name, lesson in self.usable(tiles).items()}
        pictures = {name: (tiles[name].picture, tiles[name].group) for name in lessons}
        decisive = [lessons, pictures, self.training.model_dump(mode="json"), self.half_precision]
        vae = [models["vae"]] if "vae" in models else []
        whole = digest.of_data([*decisive, models[self.kind.model_role], code, *vae])
        return digest.of_data([whole, self.until]) if self.until else whole

    def after(self, step: int) -> Self:
        """The settings of a checkpoint."""
        return self.model_copy(update={"folder": f"{self.folder}/step-{step}", "until": step})


class LoraTraining(WeightsTraining):
    kind = LORA
    training: Training
    examples: dict[str, Lesson]


class NetworkTraining(WeightsTraining):
    kind = NETWORK
    training: FineTuning
    examples: dict[str, NetworkLesson]
    # In pixels. It follows from the size of the tiles, whose pictures are in the stamp.
    side: int

    @property
    def load(self) -> int:
        """Its work at most, in tiles seen."""
        designs = {lesson.design for lesson in self.examples.values()}
        return (self.until or self.training.steps_for(len(designs), self.side)) * self.training.tiles_per_step

    def usable(self, tiles: Mapping[str, Tile]) -> dict[str, Any]:
        found = super().usable(tiles)
        return {name: found[name] for name in found if not why_not_served(tiles[name].group, tiles[name].size)}

    def steps_on(self, tiles: Mapping[str, Tile]) -> int:
        return self.training.steps_for(len({lesson.design for lesson in self.usable(tiles).values()}), self.side)
