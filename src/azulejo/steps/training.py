"""What training a LoRA and a network have in common: their keys, their checkpoints, and the record of what they saw."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import Field

from azulejo.collection.fingerprints import fingerprint
from azulejo.files import digest
from azulejo.files.atomic import write_json
from azulejo.files.png import read_png
from azulejo.files.store import CHECKPOINT, Store
from azulejo.files.weights import WeightsKind
from azulejo.steps.contract import Done, Outlook, Workload, Workspace
from azulejo.steps.tile import AlignedTile, foreseen_tiles
from azulejo.strict import Strict, is_none

if TYPE_CHECKING:
    from azulejo.diffusion.checkpoint import Checkpoint

Tiles = Mapping[str, AlignedTile]
# Writes the weights into a folder, with a record of what they were trained on.
Save = Callable[[Path, dict[str, Any]], object]
KIND = "adapters"


def designs_of(examples: Mapping[str, Any]) -> list[str]:
    """The designs that these training examples show, each once."""
    return sorted({example.design for example in examples.values()})


class WeightsTraining(Strict):
    kind: ClassVar[WeightsKind]
    folder: str
    training: Any
    half_precision: bool
    # By tile.
    examples: dict[str, Any]
    models: dict[str, str]
    # Of a checkpoint: the step of the training after which it is taken.
    until: int | None = Field(default=None, exclude_if=is_none)

    @property
    def load(self) -> int:
        """Its work at most, in denoising steps of one image. A step of training costs two."""
        return 2 * (self.until or int(self.training.steps)) * int(self.training.tiles_per_step)

    def usable(self, tiles: Tiles) -> dict[str, Any]:
        """The examples that it can train on, by tile."""
        return {name: example for name, example in sorted(self.examples.items()) if not tiles[name].set_aside}

    def steps_on(self, tiles: Tiles) -> int:
        """The length of the whole training."""
        return int(self.training.steps)

    def after(self, step: int) -> Self:
        """The settings of a checkpoint."""
        return self.model_copy(update={"folder": f"{self.folder}/step-{step}", "until": step})


class TrainingKeys:
    """Where the store keeps a training and its checkpoints."""

    def __init__(
        self, settings: WeightsTraining, tiles: Tiles, models: Mapping[str, str], code: str, store: Store
    ) -> None:
        examples = {name: example.model_dump() for name, example in settings.usable(tiles).items()}
        pictures = {name: (tiles[name].picture, tiles[name].group) for name in examples}
        recipe = [settings.training.model_dump(mode="json"), settings.half_precision, models[settings.kind.model_role]]
        recipe += [code, models["vae"]] if "vae" in models else [code]
        by_design = defaultdict(list)
        for name, example in examples.items():
            by_design[example["design"]].append(digest.of_data([example | {"design": ""}, pictures[name]]))
        # The same digest without the names of tiles and designs, by which a training is found after they are renamed.
        self.nameless = digest.of_data([sorted(map(sorted, by_design.values())), *recipe])
        self.stamp = digest.of_data([examples, pictures, *recipe])
        if not store.sealed(self.at(None)):
            renamed = (entry for _, entry in store.entries(KIND) if entry.seal.data.get("nameless") == self.nameless)
            self.stamp = next((entry.folder.name for entry in renamed), self.stamp)

    def at(self, step: int | None) -> str:
        """The key of the weights after this step, or else at the end."""
        return f"{KIND}/{digest.of_data([self.stamp, step]) if step else self.stamp}"


def kept_steps(steps: int) -> list[int]:
    """After which of so many steps a training keeps its weights, besides the last."""
    return sorted({steps * quarter // 4 for quarter in (1, 2, 3)} - {0})


class TrainingRun:
    """One job's training, with the checkpoints that it keeps on the way."""

    def __init__(self, settings: WeightsTraining, work: Workspace, tiles: Tiles) -> None:
        self.settings, self.work, self.tiles = settings, work, tiles
        self.examples, self.steps = settings.usable(tiles), settings.steps_on(tiles)
        self.designs = designs_of(self.examples)
        self.keys = TrainingKeys(settings, tiles, work.model_identities, work.code, work.store)
        self.key = self.keys.at(settings.until)
        self.steps_to_keep = [] if settings.until else kept_steps(self.steps)

    def checkpoint(self) -> tuple["Checkpoint", int]:
        """Where it saves its state, and how many steps are left."""
        from azulejo.diffusion.checkpoint import Checkpoint

        store, seconds = self.work.store, self.work.machine.checkpoint_seconds
        folder = store.folder / self.key
        checkpoint = Checkpoint(folder / CHECKPOINT, folder.name, seconds, partial(store.note_checkpoint, self.key))
        return checkpoint, (self.settings.until or self.steps) - len((checkpoint.load() or {}).get("losses", ()))

    def keep_on_the_way(self, save: Save, losses: list[float]) -> None:
        self.work.store.cached(self.keys.at(len(losses)), lambda folder: self._write(folder, save, losses))

    def finish(self, train: Callable[[], tuple[Save, list[float]]], **data: Any) -> Done:
        """Train unless the store has the weights, and show them at their documented path."""
        settings, store = self.settings, self.work.store
        entry = store.cached(self.key, lambda folder: self._write(folder, *train()))
        if not settings.until and "nameless" not in entry.seal.data:
            entry.seal.data["nameless"] = self.keys.nameless
            entry.save_seal()
        weights = settings.kind.files[0]
        data |= {"adapter": f"{settings.folder}/{weights}", "hash": entry.seal.files[weights]}
        data["checkpoints"] = [
            [step, self.keys.at(step)] for step in self.steps_to_keep if store.find(self.keys.at(step))
        ]
        return Done(entry.show_all(self.work.results / settings.folder), data)

    @cached_property
    def _record(self) -> dict[str, Any]:
        """It travels inside the weights' file, so that a study which pins that can tell what it saw."""
        used = {name: self.tiles[name] for name in self.examples}
        return {
            "tiles": list(used),
            "designs": self.designs,
            "cuts": [tile.cut for tile in used.values()],
            "fingerprints": {name: fingerprint(read_png(self.work.results / used[name].image)) for name in used},
            "backbone": self.work.model_identities[self.settings.kind.model_role],
            "training": self.settings.training.model_dump(mode="json"),
        }

    def _write(self, folder: Path, save: Save, losses: list[float]) -> None:
        step = {"step": len(losses)} if len(losses) < self.steps else {}
        save(folder, self._record | {"stamp": folder.name, **step})
        write_json(folder / "loss.json", {"stamp": folder.name, "losses": losses})


def foresee(settings: WeightsTraining, outlook: Outlook) -> Workload:
    tiles, steps = foreseen_tiles(outlook), settings.training.steps
    if outlook.model_identities is not None and settings.examples.keys() <= tiles.keys():
        keys = TrainingKeys(settings, tiles, outlook.model_identities, outlook.code, outlook.store)
        if entry := outlook.store.sealed(keys.at(settings.until)):
            return Workload(data={"hash": entry.seal.files[settings.kind.files[0]]})
        steps = settings.steps_on(tiles)
    if settings.until in kept_steps(steps) and outlook.needs["whole"][0].trains:
        return Workload()
    return Workload(outlook.load, trains=settings.kind.noun)
