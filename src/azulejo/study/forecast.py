"""How much of a stale job's work is really left, given what the store holds."""

from dataclasses import dataclass
from functools import cache

from azulejo.diffusion.lora.header import training_record
from azulejo.files.manifest import find_manifest
from azulejo.files.png import stored_settings
from azulejo.files.store import Store
from azulejo.files.weights import TRAINING_RULES
from azulejo.steps.settings.drawing import Generation, SampleSet, earlier_stamps, image_stamp
from azulejo.steps.tile import Tile, tiles_in
from azulejo.study.freshness import Freshness
from azulejo.study.job import Job


@dataclass(frozen=True)
class Workload:
    # In the units of the job's load.
    units: float = 0
    # Images to draw, and earlier structured images that stand only if the VAE turns out to commute with the moves.
    drawn: int = 0
    doubtful: int = 0
    # Pictures that later jobs must measure.
    new_pictures: float = 0
    trains: bool = False

    @property
    def is_costly(self) -> bool:
        return self.trains or self.drawn > 0


class Forecast:
    """Where something upstream is not known yet, everything that rests on it counts as new."""

    def __init__(self, freshness: Freshness) -> None:
        self.freshness, self.results, self.store = freshness, freshness.results, Store(freshness.results)
        self.of, self.adapter_hash = cache(self._of), cache(self._adapter_hash)

    def images_of(self, generation: Job) -> int:
        """How many images a job of drawing will have, whether new or kept."""
        return sum(len(samples.seeds) for samples in self._sets_drawn(generation))

    def _sets_drawn(self, generation: Job) -> list[SampleSet]:
        settings: Generation = generation.settings
        tiles = self._tiles(generation) if settings.by_network else None
        return [
            samples for samples in settings.sets if not (tiles and settings.why_not_drawn(tiles[samples.reference]))
        ]

    def _of(self, job: Job) -> Workload:
        if not self.freshness.fault(job):
            return Workload()
        earlier = self.freshness.stored(job)
        if job.rule in TRAINING_RULES:
            tiles, settings = self._tiles(job), job.settings
            kept_steps = settings.kept_steps(settings.steps_on(tiles) if tiles else settings.training.steps)
            on_the_way = settings.until in kept_steps and self.of(job.needs["whole"][0]).trains
            return Workload() if on_the_way or self.adapter_hash(job) else Workload(job.load, trains=True)
        if job.rule == "generate":
            return self._drawing(job)
        if job.rule == "validate_lora":
            return Workload(job.load if earlier is None or self.of(job.needs["training"][0]).trains else 0)
        if earlier is None or earlier.run["code"] != job.code:
            return Workload(job.load, new_pictures=job.load)
        if job.rule.startswith("align_"):
            new = max(1, len(set(job.files) - earlier.files.keys())) + len(self.freshness.damaged(job))
            return Workload(new, new_pictures=new)
        if job.rule.endswith(("measures", "features", "controls")):
            new_pictures = min(job.load, sum(self.of(need).new_pictures for need in job.upstream))
            return Workload(new_pictures or (job.rule == "controls"), new_pictures=new_pictures)
        return Workload(job.load, new_pictures=job.load)

    def _drawing(self, job: Job) -> Workload:
        settings: Generation = job.settings
        tiles, models, adapter = self._tiles(job), self._models(job), job.adapter
        content = None
        if adapter:
            content = (
                self.adapter_hash(adapter.training) if adapter.training else self.freshness.inventory.hash(adapter.file)
            )
        sets = self._sets_drawn(job)
        if tiles is None or models is None or (adapter and not content):
            return Workload(job.load, self.images_of(job), new_pictures=self.images_of(job))
        damaged = {name for name in self.freshness.damaged(job) if (self.results / name).exists()}
        units, drawn, doubtful = 0, 0, 0
        for samples in sets:
            try:
                recipe = settings.recipe(samples, tiles[samples.reference], models, content, job.code, self.results)
            except OSError:
                # The reference's picture, which gives the palette, is yet to be cut again.
                recipe = {}
            for seed in samples.seeds:
                stamp, name = image_stamp(recipe, seed), samples.image(seed)
                kept = self.store.image(stamp)
                if kept.exists() and not (name in damaged and kept.samefile(self.results / name)):
                    continue
                # Images of format 1, or of a copy without its store, are only at their documented paths.
                found = stored_settings(self.results / name).get("stamp") if name not in damaged else None
                earlier = earlier_stamps(recipe, seed)
                if found != stamp and any(found == older or self.store.image(older).exists() for older in earlier):
                    doubtful += 1
                elif found != stamp:
                    units, drawn = units + settings.sampling.cost_at(samples.strength), drawn + 1
        return Workload(units or bool(doubtful), drawn, doubtful, drawn)

    def _adapter_hash(self, training: Job) -> str:
        """Of the adapter that this job will find already trained; empty if it will have to train."""
        tiles, models, earlier = self._tiles(training), self._models(training), self.freshness.stored(training)
        adapter = training.outputs[0]
        if earlier and not self.freshness.fault(training):
            return earlier.files[adapter][0]
        if tiles is None or models is None:
            return ""
        stamp = training.settings.stamp(tiles, models, training.code)
        if seal := self.store.bundle("adapters", stamp).intact():
            return seal.files[training.settings.kind.files[0]][0]
        if earlier and not self.freshness.damaged(training):
            record = training_record(self.results / adapter) or {}
            return earlier.files[adapter][0] if record.get("stamp") == stamp else ""
        return ""

    def _tiles(self, job: Job) -> dict[str, Tile] | None:
        """What the job's alignments will find, if they have run before."""
        manifests = []
        for need in job.needs["tiles"]:
            last = self.freshness.stored(need)
            if not (
                manifest := last if last and last.key == need.key else find_manifest(self.store.alignment(need.key))
            ):
                return None
            manifests.append(manifest)
        return tiles_in(manifests)

    def _models(self, job: Job) -> dict[str, str] | None:
        """Each model's hash, or its repository and commit if it has been downloaded before."""
        identities = {}
        for role, model in job.models.items():
            identities[role] = model.identity
            if model.fetch:
                if not (lock := self.results / model.fetch.settings.lock).exists():
                    return None
                identities[role] = f"{model.fetch.settings.repository}@{lock.read_text().strip()}"
        return identities
