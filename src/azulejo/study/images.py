"""The jobs that draw images, and those that measure them. Each set of images is planned once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from azulejo.collection.row import Row
from azulejo.diffusion.settings import Task
from azulejo.errors import InputError
from azulejo.files import digest, paths
from azulejo.steps import generate
from azulejo.steps.samples import Generation, SampleSet, ScaledWeights
from azulejo.study.adapters import Adapters
from azulejo.study.config import Config, Method
from azulejo.study.controls import control_images
from azulejo.study.job import Adapter, Job, identities
from azulejo.study.measuring import Maker, Measurement, Measurer
from azulejo.study.outside import outside_images
from azulejo.study.packing import Packer, Part
from azulejo.study.pool import joining
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of, motif_of
from azulejo.versions import result_version

_SEEDS_PER_REFERENCE, _SEED_RANGES = 100_000, 10_000
_DOUBLED_REFERENCES = 3


@dataclass(frozen=True)
class ImageSet:
    """The samples of one method for one reference, strength and prompt."""

    task: Task
    name: str
    method: Method
    reference: Row
    strength: float | None
    prompt: str
    adapter: Adapter | None
    # The numbers of its samples, from 0. A job draws a slice of them.
    samples: range
    # Whether its reference joins the marked ones with a few seeds.
    joined: bool = False
    # Whether it is drawn at twice the study's size, for the claim on Deep Shrink alone.
    doubled: bool = False

    @cached_property
    def folder(self) -> str:
        variant = paths.variant(self.strength, self.prompt, self.adapter.run if self.adapter else 0)
        suffix = "-pool" if self.joined else "-double" if self.doubled else ""
        return f"images/{self.task}/{self.name}/{paths.slug(self.reference.id)}/{variant}{suffix}"


class Images:
    def __init__(self, config: Config, tiles: Tiles, sources: Sources, adapters: Adapters, packer: Packer) -> None:
        self.config, self.tiles, self.sources, self.adapters, self.packer = config, tiles, sources, adapters, packer
        self.measurer, self.joining = Measurer(config, sources, packer), joining(config, tiles)
        self.methods = dict(config.methods)
        self.generated_by: dict[str, list[Job]] = {}
        self.measured_by: dict[Job, Measurement] = {}
        self.seed_ranges: dict[str, int] = {}
        for row in (*tiles.references, *self.joining):
            self.first_seed(row.id)

    def first_seed(self, reference: str) -> int:
        """Each reference has seeds of its own. They follow from its id, or are the next free ones."""
        if reference not in self.seed_ranges:
            wanted, taken = int(digest.of_data(reference), 16) % _SEED_RANGES, set(self.seed_ranges.values())
            self.seed_ranges[reference] = next(number for number in count(wanted) if number not in taken)
        return self.seed_ranges[reference] * _SEEDS_PER_REFERENCE

    def sets(
        self,
        methods: dict[str, Method],
        references: Sequence[Row],
        task: Task,
        variants: Iterable[tuple[float | None, str]],
    ) -> list[ImageSet]:
        for name, method in methods.items():
            if self.methods.setdefault(name, method).unlabelled() != method.unlabelled():
                raise InputError(f"the study has a method '{name}' already, with other settings; choose another name")
        return [
            ImageSet(task, name, method, reference, strength, prompt, adapter, range(self.config.samples))
            for strength, prompt in variants
            for name, method in methods.items()
            if task in method.tasks and not method.folder
            for reference in references
            for adapter in (self.adapters.at(method.weights, method.checkpoint) if method.weights else [None])
        ]

    def joined_sets(
        self, methods: dict[str, Method], task: Task, variants: Iterable[tuple[float | None, str]]
    ) -> list[ImageSet]:
        sets = self.sets(methods, self.joining, task, variants)
        return [replace(images, joined=True, samples=images.samples[: self.config.pool.samples]) for images in sets]

    def doubled_sets(self) -> list[ImageSet]:
        """Of each method with Deep Shrink and the one that differs only by that. A hint has the tile's own size."""
        config, paired = self.config, {}
        for name, method in config.methods.items():
            counterparts = [other for other in config.methods.values() if bool(other.shrink) != bool(method.shrink)]
            if _without_shrink(method) in map(_without_shrink, counterparts) and not method.guides("text2img").control:
                paired[name] = method
        references = self.tiles.references[:_DOUBLED_REFERENCES] if config.double_size_samples else []
        sets = self.sets(paired, references, "text2img", config.variants("text2img")[:1])
        return [replace(images, doubled=True, samples=images.samples[: config.double_size_samples]) for images in sets]

    def for_study(self, sets: list[ImageSet]) -> tuple[list[Job], list[Measurement]]:
        """The jobs that make the methods' images, and the measurements of those and of the controls."""
        makers = [*self._drawing("study", sets), *outside_images(self.config, self.tiles, self.sources)]
        controls = control_images(self.config, self.tiles, self.sources, self.packer, self._first_method(sets))
        self.measured_by |= self.measurer.of_images("study", makers + controls)
        return [maker.job for maker in makers], list(dict.fromkeys(self.measured_by.values()))

    def for_experiment(self, name: str, sets: list[ImageSet]) -> list[Measurement]:
        """The measurements that cover these sets, some of which may be planned already."""
        new, folder = [images for images in sets if images.folder not in self.generated_by], f"experiments/{name}"
        self.measured_by |= self.measurer.of_images(folder, self._drawing(folder, new))
        return list(dict.fromkeys(self.measured_by[job] for images in sets for job in self.generated_by[images.folder]))

    def _drawing(self, folder: str, sets: list[ImageSet]) -> list[Maker]:
        """Sets share a job if they take the same weights, whatever their method, task and reference."""
        by_weights, makers, most = defaultdict(list), [], self.config.seeds_per_job
        for images in {images.folder: images for images in sets}.values():
            adapter = images.adapter
            weights = adapter and (adapter.run, adapter.identity, images.method.lora_scale)
            name = f"{adapter.kind.noun.lower()}-{adapter.name}" if adapter else "backbone"
            for first in images.samples[::most]:
                block = replace(images, samples=images.samples[first : first + most])
                by_weights[name].append(Part(f"{images.folder}/{first}", block, self._load(block), (weights, first)))
        for name, parts in sorted(by_weights.items()):
            for job, drawn in self.packer.pack(generate.STEP, f"{folder}/{name}", parts, self._generation):
                joined = [images.folder for images in drawn if images.joined]
                makers.append(Maker(job, [images.reference for images in drawn], joined))
                for images in drawn:
                    self.generated_by.setdefault(images.folder, []).append(job)
        return makers

    def _generation(self, name: str, blocks: list[ImageSet]) -> Job:
        first, sets, lora = blocks[0], list(map(self._sample_set, blocks)), None
        if adapter := first.adapter:
            lora = ScaledWeights(**adapter.in_use(), name=adapter.name, run=adapter.run, scale=first.method.lora_scale)
        hints = [control.hint for images in sets for control in images.guides.control]
        models = self.sources.network(first.method.network) if first.method.network else self.sources.backbone()
        models |= {hint: self.sources.controlnet(hint) for hint in hints}
        settings = Generation(
            sampling=self.config.sampling_of(first.method),
            half_precision=self.config.compute.half_precision,
            lora=lora,
            sets=sets,
            models=identities(models),
        )
        return Job(
            generate.STEP,
            name,
            settings,
            {"tiles": list(dict.fromkeys(map(self._alignment, blocks)))},
            models=models,
            adapter=adapter,
            files=[images.image(seed) for images in sets for seed in images.seeds],
            load=sum(map(self._load, blocks)),
        )

    def _first_method(self, sets: list[ImageSet]) -> dict[str, dict[str, list[Job]]]:
        """By marked reference, the folders of its first method's first run, each with the jobs that fill it."""
        marked = [
            images
            for images in sets
            if not (images.joined or images.doubled or (images.adapter and images.adapter.run))
        ]
        folders: dict[str, dict[str, list[Job]]] = defaultdict(dict)
        for images in (images for images in marked if images.name == marked[0].name):
            folders[images.reference.id][images.folder] = self.generated_by[images.folder]
        return folders

    def _alignment(self, images: ImageSet) -> Job:
        return self.tiles.job_of[images.reference.id] if images.joined else self.tiles.separate_job(images.reference)

    def _load(self, images: ImageSet) -> int:
        cost = self.config.sampling_of(images.method).cost_at(images.strength)
        return len(images.samples) * cost * (4 if images.doubled else 1)

    def _sample_set(self, images: ImageSet) -> SampleSet:
        row, method = images.reference, images.method
        words = {"caption": caption_of(row), "motif": motif_of(row), "domain": row.domain}
        parts = {"diffusion.structure": method.structure, "diffusion.symmetric.drawing": method.network}
        return SampleSet(
            folder=images.folder,
            task=images.task,
            method=images.name,
            guides=method.guides(images.task),
            reference=row.id,
            strength=images.strength,
            template=images.prompt,
            words={name: text for name, text in words.items() if f"{{{name}}}" in images.prompt},
            laying=row.laying if method.structure else "",
            seeds=[self.first_seed(row.id) + sample for sample in images.samples],
            versions={part: result_version(f"azulejo.{part}") for part, used in parts.items() if used},
            doubled=images.doubled,
        )


def _without_shrink(method: Method) -> Method:
    return method.unlabelled().model_copy(update={"shrink": None})
