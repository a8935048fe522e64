"""Settings of training, and the stamp under which an adapter is kept."""

from collections.abc import Mapping

from pydantic import Field

from azulejo.diffusion.lora.settings import Training
from azulejo.files import digest
from azulejo.steps.tile import Tile
from azulejo.strict import Strict, is_none


class Lesson(Strict):
    caption: str
    design: str
    label: str
    motif: str


class LoraTraining(Strict):
    folder: str
    training: Training
    half_precision: bool
    examples: dict[str, Lesson]
    models: dict[str, str]
    # Of a checkpoint: the step of the training after which it is taken.
    until: int | None = Field(default=None, exclude_if=is_none)

    def usable(self, tiles: Mapping[str, Tile]) -> dict[str, Lesson]:
        return {name: lesson for name, lesson in sorted(self.examples.items()) if not tiles[name].set_aside}

    def stamp(self, tiles: Mapping[str, Tile], models: Mapping[str, str], code: str) -> str:
        """A digest of all that decides the adapter. `models` names each model by its content or commit."""
        lessons = {name: lesson.model_dump() for name, lesson in self.usable(tiles).items()}
        pictures = {name: (tiles[name].picture, tiles[name].group) for name in lessons}
        decisive = [lessons, pictures, self.training.model_dump(mode="json"), self.half_precision]
        whole = digest.of_data([*decisive, models["backbone"], code, *([models["vae"]] if "vae" in models else [])])
        return digest.of_data([whole, self.until]) if self.until else whole

    def after(self, step: int) -> "LoraTraining":
        """The settings of a checkpoint."""
        return self.model_copy(update={"folder": f"{self.folder}/step-{step}", "until": step})
