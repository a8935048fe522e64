"""The jobs that make images and measure them. Each set of images is planned once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import product
from pathlib import Path

from azulejo.collection.row import Row
from azulejo.diffusion.settings import Task
from azulejo.errors import InputError
from azulejo.files import digest, paths
from azulejo.files.folders import photos_in
from azulejo.steps.settings.drawing import Controls, Generation, SampleSet, ScaledLora, mirrored_image, repeated_images
from azulejo.steps.settings.sources import Importing
from azulejo.study.adapters import Adapters
from azulejo.study.config import Config, Method
from azulejo.study.job import Adapter, Job, identities
from azulejo.study.measuring import Maker, Measurement, Measurer
from azulejo.study.packing import Packer, Part
from azulejo.study.pool import joining
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of
from azulejo.study.timings import rough_rate

_SEEDS_PER_REFERENCE = 100_000
# Raise it when `structure` draws otherwise and no other method does.
_STRUCTURE_VERSION = 2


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

    @cached_property
    def folder(self) -> str:
        variant = paths.variant(self.strength, self.prompt, self.adapter.run if self.adapter else 0)
        return f"images/{self.task}/{self.name}/{paths.slug(self.reference.id)}/{variant}" + "-pool" * self.joined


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
            for adapter in (self.adapters.at(method.lora, method.checkpoint) if method.lora else [None])
        ]

    def joined_sets(
        self, methods: dict[str, Method], task: Task, variants: Iterable[tuple[float | None, str]]
    ) -> list[ImageSet]:
        return [replace(one, joined=True) for one in self.sets(methods, self.joining, task, variants)]

    def for_study(self, sets: list[ImageSet]) -> tuple[list[Job], list[Measurement]]:
        """The jobs that make the methods' images, and the measurements of those and of the controls."""
        makers = [*self._drawing("study", sets), *self._outside()]
        controls = self._controls([one for one in sets if not one.joined])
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
            count = min(config.samples, config.pool.samples) if one.joined else config.samples
            weights = one.adapter and (one.adapter.run, one.adapter.identity, one.method.lora_scale)
            for first in range(0, count, config.seeds_per_job):
                block = _Block(one, range(first, min(first + config.seeds_per_job, count)))
                seconds = self._load(block) * config.compute.seconds_per_step
                part = Part(f"{one.folder}/{first}", block, seconds, (weights, first))
                by_lora[f"lora-{one.adapter.name}" if one.adapter else "backbone"].append(part)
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
        models = self.sources.backbone() | {hint: self.sources.controlnet(hint) for hint in hints}
        settings = Generation(
            sampling=self.config.sampling,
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

    def _controls(self, sets: list[ImageSet]) -> list[Maker]:
        """`mirrored` works on the first method's images; the others need only the reference."""
        kinds, parts = self.config.controls, []
        models = self.sources.backbone() if "autoencoded" in kinds else {}
        for reference in self.tiles.references if kinds and sets else ():
            own = [one for one in sets if one.reference is reference]
            plain = [one for one in own if one.name == own[0].name and not (one.adapter and one.adapter.run)]
            parts.append(Part(reference.id, plain, len(plain) * self.config.samples * rough_rate("controls", 0)))

        def build(name: str, sources: list[list[ImageSet]]) -> Job:
            folders = {own[0].reference.id: [one.folder for one in own] for own in sources}
            every = {folder for own in folders.values() for folder in own}
            drawing = sorted({job for folder in every for job in self.generated_by[folder]}, key=lambda job: job.label)
            drawn = [image for job in drawing for image in job.files if image.rpartition("/")[0] in every]
            files = [mirrored_image(image) for image in drawn if "mirrored" in kinds]
            for kind, reference in product((kind for kind in kinds if kind != "mirrored"), folders):
                files += repeated_images(kind, reference)
            settings = Controls(kinds=kinds, folders=folders, models=identities(models))
            needs = {"tiles": [self._alignment(own[0]) for own in sources], "images": drawing}
            return Job("controls", name, settings, needs, models=models, files=files, load=len(files))

        packed = self.packer.pack("controls", "study", parts, build)
        return [Maker(job, [own[0].reference for own in sources]) for job, sources in packed]

    def _outside(self) -> Iterator[Maker]:
        """A subfolder named after a reference holds its images; any others count for every reference."""
        for name, method in self.config.methods.items():
            if not method.folder:
                continue
            folder, (task,) = self.sources.locate(f"methods.{name}.folder", method.folder), method.tasks
            files = {path.relative_to(folder).as_posix(): path for path in photos_in(folder)}
            known = {row.id for row in self.tiles.references}
            owners = {file: _owner(file, known) for file in files}
            if not files or set(owners.values()) - known - ({""} if task == "text2img" or len(known) == 1 else set()):
                raise InputError(
                    f"config: methods.{name}.folder: put the images of {folder} in subfolders named after their"
                    f" references: {', '.join(sorted(known))}"
                )
            for reference in self.tiles.references:
                own = {file: path for file, path in files.items() if owners[file] in ("", reference.id)}
                hashes = {file: self.sources.inventory.photo(path)["hash"] for file, path in own.items()}
                label = f"{name}/{paths.slug(reference.id)}"
                settings = Importing(
                    folder=f"images/{task}/{label}",
                    task=task,
                    method=name,
                    reference=reference.id,
                    strength=next(iter(self.config.variants(task)), (None,))[0],
                    size=self.tiles.size,
                    images=hashes,
                )
                needs, prefixes = {"tiles": [self.tiles.own_job(reference)]}, (f"{settings.folder}/",)
                job = Job("import_images", label, settings, needs, {"originals": own}, prefixes=prefixes, load=len(own))
                yield from [Maker(job, [reference])] if own else []

    def _alignment(self, one: ImageSet) -> Job:
        return self.tiles.job_of[one.reference.id] if one.joined else self.tiles.own_job(one.reference)

    def _load(self, block: _Block) -> int:
        return len(block.samples) * self.config.sampling.cost_at(block.of.strength)


def _owner(file: str, references: set[str]) -> str:
    """The reference that one of its folders names, or a folder that looks like one misspelt; else empty."""
    folders = file.split("/")[:-1]
    misspelt = [name for name in folders if get_close_matches(name, references, 1, 0.8)]
    return next((name for name in (*references.intersection(folders), *misspelt)), "")


def _sample_set(block: _Block) -> SampleSet:
    one = block.of
    row, offset, guides = one.reference, first_seed(one.reference.id), one.method.guides(one.task)
    words = {"caption": caption_of(row), "motif": "" if row.motif == "unknown" else row.motif, "domain": row.domain}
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
        structure_version=_STRUCTURE_VERSION if guides.structure else None,
    )
