"""What training a LoRA and a network have in common: the store, checkpoints, and resuming."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from azulejo.files.atomic import write_json
from azulejo.files.store import Bundle, Store
from azulejo.steps.contract import Done, Effort, Machine, Models
from azulejo.steps.settings.training import WeightsTraining
from azulejo.steps.tile import Tile

if TYPE_CHECKING:
    from azulejo.diffusion.checkpoint import Checkpoint

# Writes the weights into a folder, with a record of what they were trained on, and returns the files.
Save = Callable[[Path, dict[str, Any]], list[Path]]
CHECKPOINT = "checkpoint.pt"


class StoredTraining:
    """One training's place in the store, and those of the checkpoints that it keeps on the way."""

    def __init__(
        self, settings: WeightsTraining, tiles: dict[str, Tile], models: Models, results: Path, code: str
    ) -> None:
        def bundle_of(training: WeightsTraining) -> Bundle:
            return Store(results).bundle("adapters", training.stamp(tiles, models.identities, code))

        self.settings, self.results, self.effort = settings, results, Effort()
        self.lessons, self.steps = settings.usable(tiles), settings.steps_on(tiles)
        self.bundle = bundle_of(settings)
        kept_steps = [] if settings.until else settings.kept_steps(self.steps)
        self.on_the_way = {step: bundle_of(settings.after(step)) for step in kept_steps}
        self.record: dict[str, Any] = {
            "tiles": list(self.lessons),
            "designs": sorted({lesson.design for lesson in self.lessons.values()}),
            "backbone": models.identities[settings.kind.model_role],
            "training": settings.training.model_dump(mode="json"),
        }

    def checkpoint(self, machine: Machine) -> "Checkpoint":
        from azulejo.diffusion.checkpoint import Checkpoint

        return Checkpoint(self.bundle.folder / CHECKPOINT, self.bundle.folder.name, machine.checkpoint_seconds)

    def steps_left(self, checkpoint: "Checkpoint") -> int:
        return (self.settings.until or self.steps) - len((checkpoint.load() or {}).get("losses", ()))

    def keep(self, save: Save, losses: list[float]) -> None:
        """Store the weights as they are after these steps: as a checkpoint on the way, or else as the result."""
        bundle = self.on_the_way.get(len(losses), self.bundle)
        record = self.record | {"stamp": bundle.folder.name}
        if len(losses) < self.steps:
            record["step"] = len(losses)
        if not bundle.intact():
            loss_curve = write_json(bundle.folder / "loss.json", {"stamp": bundle.folder.name, "losses": losses})
            bundle.seal([*save(bundle.folder, record), loss_curve])

    def done(self, **data: Any) -> Done:
        """Show the stored result at its documented path."""
        folder = self.settings.folder
        (self.bundle.folder / CHECKPOINT).unlink(missing_ok=True)
        data |= {"adapter": f"{folder}/{self.settings.kind.files[0]}", "losses": f"{folder}/loss.json"}
        stored = [self.bundle.folder, *(bundle.folder for bundle in self.on_the_way.values() if bundle.intact())]
        return Done(self.bundle.show(self.results / folder), data, self.effort, stored)
