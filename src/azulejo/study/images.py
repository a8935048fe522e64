"""The jobs that make images and measure them. Each set of images is planned once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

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
from azulejo.study.measuring import Measurement, Measurer
from azulejo.study.pool import joining
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of

_SEEDS_PER_REFERENCE = 100_000
# By whether they are of joining designs, which have few seeds.
_SETS_PER_JOB = {False: 8, True: 32}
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


def first_seed(reference: str) -> int:
    """Each reference has seeds of its own, so that references are independent of each other."""
    return int(digest.of_data(reference), 16) % 10_000 * _SEEDS_PER_REFERENCE


class Images:
    def __init__(self, config: Config, tiles: Tiles, sources: Sources, adapters: Adapters) -> None:
        self.config, self.tiles, self.sources, self.adapters = config, tiles, sources, adapters
        self.measurer, self.joining = Measurer(config, sources), joining(config, tiles)
        self.generated_by: dict[str, list[Job]] = {}
        self.measured_by: dict[str, Measurement] = {}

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

    def for_study(self, sets: list[ImageSet]) -> list[Measurement]:
        """The measurements of the main study, whose every set has generation jobs of its own."""
        by_method_and_reference = defaultdict(list)
        for one in sets:
            by_method_and_reference[f"{one.name}/{paths.slug(one.reference.id)}"].append(one)
            self._generate(one.folder.removeprefix("images/"), [one])
        return [self._measure(name, own) for name, own in by_method_and_reference.items()]

    def sharing_jobs(self, purpose: str, sets: list[ImageSet]) -> list[Measurement]:
        """The measurements that cover these sets. The new ones share jobs, to save model loads."""
        new, unmeasured = defaultdict(list), [one for one in sets if one.folder not in self.measured_by]
        for one in unmeasured:
            new[one.task, one.name, one.adapter.run if one.adapter else 0, one.joined].append(one)
        for (task, method, run, joined), own in new.items():
            for part, start in enumerate(range(0, len(own), _SETS_PER_JOB[joined])):
                name = f"{task}/{method}/{purpose}.run{run}.{'few' if joined else 'part'}{part}"
                self._generate(name, own[start : start + _SETS_PER_JOB[joined]])
        measured_with = defaultdict(list)
        for one in unmeasured:
            measured_with["joined.all" if one.joined else one.name].append(one)
        for name, own in measured_with.items():
            self._measure(f"{name}/{purpose}.all", own)
        return list(dict.fromkeys(self.measured_by[one.folder] for one in sets))

    def controls(self, sets: list[ImageSet]) -> Iterator[Measurement]:
        """`mirrored` works on the first method's images; the others need only the reference."""
        kinds = self.config.controls
        for reference in self.tiles.references if kinds and sets else ():
            own = [one for one in sets if one.reference is reference]
            plain = [one for one in own if one.name == own[0].name and not (one.adapter and one.adapter.run)]
            needs = {
                "tiles": [self.tiles.own_job(reference)],
                "images": [job for one in plain for job in self.generated_by[one.folder]],
            }
            name, models = paths.slug(reference.id), self.sources.backbone() if "autoencoded" in kinds else {}
            settings = Controls(kinds=kinds, models=identities(models))
            files = [image for kind in kinds if kind != "mirrored" for image in repeated_images(kind, reference.id)]
            files += [mirrored_image(image) for job in needs["images"] for image in job.files if "mirrored" in kinds]
            job = Job("controls", name, settings, needs, models=models, files=files, load=len(files))
            yield self._measurement(f"controls.all/{name}", job, reference)

    def outside(self) -> Iterator[Measurement]:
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
                yield from [self._measurement(label, job, reference)] if own else []

    def _generate(self, name: str, sets: list[ImageSet]) -> None:
        config, first = self.config, sets[0]
        guides, adapter = first.method.guides(first.task), first.adapter
        models = self.sources.backbone() | {entry.hint: self.sources.controlnet(entry.hint) for entry in guides.control}
        needs = {"tiles": list(dict.fromkeys(map(self._alignment, sets)))}
        lora = None
        if adapter:
            lora = ScaledLora(**adapter.in_use(), name=adapter.name, run=adapter.run, scale=first.method.lora_scale)
        jobs = []
        for start in range(0, self._count(first), config.seeds_per_job):
            samples = range(start, min(start + config.seeds_per_job, self._count(first)))
            settings = Generation(
                task=first.task,
                method=first.name,
                guides=guides,
                sampling=config.sampling,
                half_precision=config.compute.half_precision,
                lora=lora,
                sets=[_sample_set(one, samples) for one in sets],
                models=identities(models),
                structure_version=_STRUCTURE_VERSION if guides.structure else None,
            )
            jobs.append(
                Job(
                    "generate",
                    f"{name}/block-{start // config.seeds_per_job}",
                    settings,
                    needs,
                    models=models,
                    adapter=adapter,
                    files=[one.image(seed) for one in settings.sets for seed in one.seeds],
                    load=len(samples) * sum(config.sampling.cost_at(one.strength) for one in sets),
                )
            )
        self.generated_by |= dict.fromkeys((one.folder for one in sets), jobs)

    def _measure(self, name: str, sets: list[ImageSet]) -> Measurement:
        generators = list(dict.fromkeys(job for one in sets for job in self.generated_by[one.folder]))
        aligned, joined = list(dict.fromkeys(map(self._alignment, sets))), [one.folder for one in sets if one.joined]
        references, count = [one.reference for one in sets], sum(map(self._count, sets))
        own = self.measurer.measurement(name, generators, references, aligned, count, joined)
        self.measured_by |= dict.fromkeys((one.folder for one in sets), own)
        return own

    def _measurement(self, name: str, maker: Job, reference: Row) -> Measurement:
        return self.measurer.measurement(name, [maker], [reference], [self.tiles.own_job(reference)], maker.load)

    def _alignment(self, one: ImageSet) -> Job:
        return self.tiles.job_of[one.reference.id] if one.joined else self.tiles.own_job(one.reference)

    def _count(self, one: ImageSet) -> int:
        return min(self.config.samples, self.config.pool.samples) if one.joined else self.config.samples


def _owner(file: str, references: set[str]) -> str:
    """The reference that one of its folders names, or a folder that looks like one misspelt; else empty."""
    folders = file.split("/")[:-1]
    misspelt = [name for name in folders if get_close_matches(name, references, 1, 0.8)]
    return next((name for name in (*references.intersection(folders), *misspelt)), "")


def _sample_set(one: ImageSet, samples: range) -> SampleSet:
    row, offset = one.reference, first_seed(one.reference.id)
    words = {"caption": caption_of(row), "motif": "" if row.motif == "unknown" else row.motif, "domain": row.domain}
    return SampleSet(
        folder=one.folder,
        reference=row.id,
        strength=one.strength,
        template=one.prompt,
        words={name: text for name, text in words.items() if f"{{{name}}}" in one.prompt},
        laying=row.laying if one.method.structure else "",
        seeds=[offset + sample for sample in samples],
    )
