"""The jobs that draw images, and those that measure them. Each set of images is planned once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from azulejo.collection.row import Row
from azulejo.diffusion.settings import Task
from azulejo.files import digest, paths
from azulejo.steps.settings.drawing import Generation, SampleSet, ScaledLora, structure_version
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

_SEEDS_PER_REFERENCE = 100_000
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
    # Whether its reference joins the marked ones with a few seeds.
    joined: bool = False
    # Whether it is drawn at twice the study's size, for the claim on Deep Shrink alone.
    doubled: bool = False

    @cached_property
    def folder(self) -> str:
        variant = paths.variant(self.strength, self.prompt, self.adapter.run if self.adapter else 0)
        suffix = "-pool" if self.joined else "-double" if self.doubled else ""
        return f"images/{self.task}/{self.name}/{paths.slug(self.reference.id)}/{variant}{suffix}"


@dataclass(frozen=True)
class _Block:
    """As many of a set's samples as one job may draw."""

    of: ImageSet
    samples: range


def first_seed(reference: str) -> int:
    """Each reference has seeds of its own, so that references are independent of each other."""
    return int(digest.of_data(reference), 16) % 10_000 * _SEEDS_PER_REFERENCE


class Images:
    def __init__(self, config: Config, tiles: Tiles, sources: Sources, adapters: Adapters) -> None:
        self.config, self.tiles, self.sources, self.adapters = config, tiles, sources, adapters
        self.packer = Packer(Path(config.results), config.compute)
        self.measurer, self.joining = Measurer(config, sources, self.packer), joining(config, tiles)
        self.generated_by: dict[str, list[Job]] = {}
        self.measured_by: dict[Job, Measurement] = {}

    def sets(
        self,
        methods: dict[str, Method],
        references: Sequence[Row],
        task: Task,
        variants: Iterable[tuple[float | None, str]],
    ) -> list[ImageSet]:
        return [
            ImageSet(task, name, method, reference, strength, prompt, adapter)
            for strength, prompt in variants
            for name, method in methods.items()
            if task in method.tasks and not method.folder
            for reference in references
            for adapter in (self.adapters.at(method.weights, method.checkpoint) if method.weights else [None])
        ]

    def joined_sets(
        self, methods: dict[str, Method], task: Task, variants: Iterable[tuple[float | None, str]]
    ) -> list[ImageSet]:
        return [replace(one, joined=True) for one in self.sets(methods, self.joining, task, variants)]

    def doubled_sets(self) -> list[ImageSet]:
        """Of each method with Deep Shrink and the one that differs only by that. A hint has the tile's own size."""
        config = self.config
        plain = {
            name: method.model_copy(update={"shrink": None, "label": ""}) for name, method in config.methods.items()
        }
        paired = {
            name: method
            for name, method in config.methods.items()
            if not method.guides("text2img").control
            and any(
                plain[name] == plain[key] and bool(other.shrink) != bool(method.shrink)
                for key, other in config.methods.items()
            )
        }
        references = self.tiles.references[:_DOUBLED_REFERENCES] if config.double_size_samples else []
        sets = self.sets(paired, references, "text2img", config.variants("text2img")[:1])
        return [replace(one, doubled=True) for one in sets]

    def for_study(self, sets: list[ImageSet]) -> tuple[list[Job], list[Measurement]]:
        """The jobs that make the methods' images, and the measurements of those and of the controls."""
        makers = [*self._drawing("study", sets), *outside_images(self.config, self.tiles, self.sources)]
        controls = control_images(self.config, self.tiles, self.sources, self.packer, self._first_method(sets))
        self.measured_by |= self.measurer.of_images("study", makers + controls)
        return [maker.job for maker in makers], list(dict.fromkeys(self.measured_by.values()))

    def for_experiment(self, name: str, sets: list[ImageSet]) -> list[Measurement]:
        """The measurements that cover these sets, some of which may be planned already."""
        new, folder = [one for one in sets if one.folder not in self.generated_by], f"experiments/{name}"
        self.measured_by |= self.measurer.of_images(folder, self._drawing(folder, new))
        return list(dict.fromkeys(self.measured_by[job] for one in sets for job in self.generated_by[one.folder]))

    def _drawing(self, folder: str, sets: list[ImageSet]) -> list[Maker]:
        """Sets share a job if they take the same weights, whatever their method, task and reference."""
        config, by_lora, makers = self.config, defaultdict(list), []
        for one in {one.folder: one for one in sets}.values():
            count = self._count(one)
            weights = one.adapter and (one.adapter.run, one.adapter.identity, one.method.lora_scale)
            for first in range(0, count, config.seeds_per_job):
                block = _Block(one, range(first, min(first + config.seeds_per_job, count)))
                seconds = self._load(block) * config.compute.seconds_per_step
                part = Part(f"{one.folder}/{first}", block, seconds, (weights, first))
                by_lora[f"{one.adapter.kind.noun.lower()}-{one.adapter.name}" if one.adapter else "backbone"].append(
                    part
                )
        for lora, parts in sorted(by_lora.items()):
            for job, blocks in self.packer.pack("generate", f"{folder}/{lora}", parts, self._generation):
                own = [block.of for block in blocks]
                makers.append(Maker(job, [one.reference for one in own], [one.folder for one in own if one.joined]))
                for one in own:
                    self.generated_by.setdefault(one.folder, []).append(job)
        return makers

    def _generation(self, name: str, blocks: list[_Block]) -> Job:
        first, sets, lora = blocks[0].of, [_sample_set(block) for block in blocks], None
        if adapter := first.adapter:
            lora = ScaledLora(**adapter.in_use(), name=adapter.name, run=adapter.run, scale=first.method.lora_scale)
        hints = [control.hint for one in sets for control in one.guides.control]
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
            "generate",
            name,
            settings,
            {"tiles": list(dict.fromkeys(self._alignment(block.of) for block in blocks))},
            models=models,
            adapter=adapter,
            files=[one.image(seed) for one in sets for seed in one.seeds],
            load=sum(map(self._load, blocks)),
        )

    def _first_method(self, sets: list[ImageSet]) -> dict[str, dict[str, list[Job]]]:
        """By marked reference, the folders of its first method's first run, each with the jobs that fill it."""
        own = [one for one in sets if not (one.joined or one.doubled or (one.adapter and one.adapter.run))]
        folders: dict[str, dict[str, list[Job]]] = defaultdict(dict)
        for one in (one for one in own if one.name == own[0].name):
            folders[one.reference.id][one.folder] = self.generated_by[one.folder]
        return folders

    def _alignment(self, one: ImageSet) -> Job:
        return self.tiles.job_of[one.reference.id] if one.joined else self.tiles.own_job(one.reference)

    def _load(self, block: _Block) -> int:
        cost = self.config.sampling_of(block.of.method).cost_at(block.of.strength)
        return len(block.samples) * cost * (4 if block.of.doubled else 1)

    def _count(self, one: ImageSet) -> int:
        config = self.config
        if one.doubled:
            return min(config.samples, config.double_size_samples)
        return min(config.samples, config.pool.samples) if one.joined else config.samples


def _sample_set(block: _Block) -> SampleSet:
    one = block.of
    row, offset, guides = one.reference, first_seed(one.reference.id), one.method.guides(one.task)
    words = {"caption": caption_of(row), "motif": motif_of(row), "domain": row.domain}
    return SampleSet(
        folder=one.folder,
        task=one.task,
        method=one.name,
        guides=guides,
        reference=row.id,
        strength=one.strength,
        template=one.prompt,
        words={name: text for name, text in words.items() if f"{{{name}}}" in one.prompt},
        laying=row.laying if one.method.structure else "",
        seeds=[offset + sample for sample in block.samples],
        structure_version=structure_version(guides, uses_reference=bool(one.strength or guides.control)),
        doubled=one.doubled,
    )
