"""The main study as jobs, from the config and the sheet alone. The rules say which tables each of them reads."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from azulejo.collection.check import check, is_restored
from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files.manifest import Manifest
from azulejo.files.paths import slug
from azulejo.steps import (
    aggregate,
    collect,
    copy_check,
    distances,
    figures,
    ingest,
    leak_check,
    loss_curves,
    plates,
    report,
    restore,
    style_space,
)
from azulejo.steps.reading import Scoring, Summarising
from azulejo.steps.samples import WeightsInUse
from azulejo.study import guards
from azulejo.study.adapters import Adapters
from azulejo.study.caveats import caveats, cut_texts
from azulejo.study.config import MAX_ON_A_PLATE, TASKS, Config
from azulejo.study.images import Images
from azulejo.study.job import Job, identities
from azulejo.study.measuring import Measurement
from azulejo.study.naming import method_labels, tile_labels
from azulejo.study.packing import Packer
from azulejo.study.pins import Pins
from azulejo.study.pool import shortage
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of, one_per_design

# The keys of the config that the report's methods paragraph describes.
_DESCRIBED = {"sampling", "samples", "pool", "img2img", "text2img", "training_runs", "networks", "double_size_samples"}
_SHOWN_PROBLEMS, _SHOWN_REMARKS = 30, 10
_COPIES_FOR_RESTORING = 8


class Plan:
    def __init__(
        self, config: Config, inventory: Inventory, folder: Path, manifests: dict[str, Manifest], pins: dict[str, str]
    ) -> None:
        """`folder` has the Snakefile. `manifests` and `pins` are what earlier runs left in the results."""
        self.config, self.manifests = config, manifests
        self.sources = sources = Sources(config, inventory, folder)
        rows, self.problems = check(sources.locate("annotations", config.annotations), inventory)
        if fatal := [str(problem) for problem in self.problems if problem.fatal]:
            raise InputError("\n".join(_first(fatal, _SHOWN_PROBLEMS)))
        self.tiles = tiles = Tiles(config, rows, sources)
        guards.protect_inputs(config, tiles, sources)
        self.rows, self.claim = tiles.records(), guards.backbone_claim(config, sources)
        self.pins = Pins(Path(config.results), sources, manifests, pins)
        self.adapters = Adapters(config, tiles, sources, self.pins)
        self.images = images = Images(config, tiles, sources, self.adapters, Packer(config, manifests))
        sets, joined = [], []
        for task in TASKS:
            sets += images.sets(config.methods, tiles.references, task, config.variants(task))
            joined += images.joined_sets(config.methods, task, config.variants(task))
        makers, measured = images.for_study(sets + joined + images.doubled_sets())
        self.caveats, self.shortage = caveats(tiles, sources), shortage(config, tiles)
        self.loras = self.adapters.described()
        self.summarising = self._summarising()
        self.illustrating = plates.Illustrating(**self.summarising.model_dump(), plates=self._plate_seeds())
        self.load, self.restorations = self.load_of(measured), list(self._restorations())
        self.trainings = [run.training for name in self.loras for run in self.adapters.planned[name] if run.training]
        self.first_runs = {name: job for name in self.loras if (job := self.adapters.planned[name][0].training)}
        self.validations = [self.adapters.validation(name, job) for name, job in self.first_runs.items()]
        self.aggregate = Job(aggregate.STEP, settings=self.summarising, needs=needs_of(measured), load=self.load)
        self.jobs = [
            *self._jobs_of_the_collection(),
            Job(distances.STEP, settings=self.scoring(measured), needs=needs_of(measured), load=self.load),
            self._copy_check(makers),
            self.aggregate,
            Job(figures.STEP, settings=self.summarising, files=_figures(["own_measures"] if config.measures else [])),
            Job(plates.STEP, settings=self.illustrating, files=_figures({f"plate_{drawn.task}" for drawn in sets})),
            self._loss_curves(),
            *self.restorations,
        ]

    def scoring(self, measured: list[Measurement]) -> Scoring:
        """The settings of a job that places these images in the style space."""
        used = [job.adapter for measurement in measured for job in measurement.measures.needs["images"] if job.adapter]
        trained_on = {adapter.name: adapter.tile_ids for adapter in used if adapter.tile_ids}
        return Scoring(**self.summarising.model_dump(), trained_on=trained_on)

    def load_of(self, measured: list[Measurement]) -> float:
        """The number of pictures in scoring these images."""
        return sum(measurement.measures.load for measurement in measured) + len(self.tiles.rows)

    def remarks(self, jobs: list[Job]) -> list[str]:
        """On what the user gave these jobs that is not read, or may not be read as meant."""
        return [*self.sources.remarks, *self._cut_texts(jobs), *_first(list(map(str, self.problems)), _SHOWN_REMARKS)]

    def report(self, sections: list[Job]) -> Job:
        design = self.config.model_dump(mode="json", include=_DESCRIBED) | {"size": self.config.backbone.size}
        design["training"] = {
            name: job.settings.training.model_dump(mode="json") for name, job in self.first_runs.items()
        }
        settings = report.Reporting(
            **self.illustrating.model_dump(),
            loras=self.loras,
            limits=[*self.caveats.values(), *filter(None, [self.shortage])],
            joined=[row.id for row in self.images.joining],
            design=design,
        )
        needs = {"validations": self.validations, "restorations": self.restorations, "sections": sections}
        prefixes = ("report/tables/", "report/methods.", "report/references.")
        return Job(report.STEP, "index", settings, needs, prefixes=prefixes, load=self.load)

    def _cut_texts(self, jobs: list[Job]) -> list[str]:
        backbone = self.sources.backbone()
        model = backbone.get("layout", backbone["backbone"])
        download = self.manifests.get(model.fetch.manifest) if model.fetch else None
        return cut_texts(jobs, Path(download.run["folder"]) if download else model.path)

    def _jobs_of_the_collection(self) -> Iterator[Job]:
        config, tiles, count = self.config, self.tiles, len(self.tiles.rows)
        aligned = {"tiles": tiles.jobs_of(tiles.rows)}
        yield Job(ingest.STEP, "sheet", ingest.Sheet(rows=self.rows), load=count)
        yield Job(collect.STEP, "tiles", needs=aligned, load=count)
        sides = {row.id: (tiles.sides[row.design], row.design) for row in tiles.rows}
        split = leak_check.LeakCheck(distinct=config.distinct_designs, sides=sides, pinned=self.pins.fingerprints)
        yield Job(leak_check.STEP, "tiles", split, aligned, load=count)
        real = self.images.measurer.of_tiles(tiles.rows, aligned["tiles"])
        yield from (real.measures, real.features)
        pinned = self.sources.locate("style.space", config.style.space) if config.style.space else None
        if pinned:
            guards.check_pinned_space(pinned, config, self.sources)
        fitting = style_space.SpaceFitting(
            encoder=self.summarising.labels["encoder"],
            size=config.backbone.size,
            weights=list(config.style.weights.model_dump().values()),
            pinned=self.sources.inventory.hash(pinned) if pinned else None,
        )
        yield Job(style_space.STEP, settings=fitting, sources={"pinned": pinned} if pinned else {}, load=count)

    def _summarising(self) -> Summarising:
        config, encoder = self.config, self.sources.encoder()["encoder"]
        named = method_labels(config.methods)
        return Summarising(
            labels={
                "backbone": config.backbone.name,
                "encoder": encoder.path.name if encoder.path else encoder.identity,
                "caveats": ", ".join(self.caveats),
            },
            methods=[
                {"name": name, **method.model_dump(mode="json"), "folder": bool(method.folder), "label": named[name]}
                for name, method in config.methods.items()
            ],
            measures=self.images.measurer.described,
            tiles=tile_labels(self.tiles.references),
        )

    def _plate_seeds(self) -> dict[str, int | None]:
        chosen, marked = self.config.plates, [row.id for row in self.tiles.references]
        if unknown := {*chosen.references, *chosen.seeds} - set(marked):
            raise InputError(f"config: plates: '{min(unknown)}' is no marked reference")
        for name, seed in chosen.seeds.items():
            if not (first := self.images.first_seed(name)) <= seed < first + self.config.samples:
                raise InputError(
                    f"config: plates.seeds.{name}: its seeds run from {first} to {first + self.config.samples - 1}"
                )
        shown = chosen.references or list(dict.fromkeys([*chosen.seeds, *marked]))[:MAX_ON_A_PLATE]
        return {name: chosen.seeds.get(name) for name in shown}

    def _copy_check(self, makers: list[Job]) -> Job:
        tiles = self.tiles
        unseen = [*one_per_design([row for row in tiles.rows if tiles.sides[row.design] != "train"]), *tiles.references]
        settings = copy_check.CopyCheck(
            training=[row.id for row in tiles.trainable], unseen=sorted({row.id for row in unseen})
        )
        needs = {"images": makers, "tiles": tiles.jobs_of(tiles.rows)}
        return Job(copy_check.STEP, settings=settings, needs=needs, load=self.load)

    def _loss_curves(self) -> Job:
        labels = loss_curves.Labelling(labels={key: self.summarising.labels[key] for key in ("backbone", "caveats")})
        files = [f"{job.settings.folder}/loss.{kind}" for job in self.trainings for kind in ("pdf", "png")]
        needs = {"validations": self.validations, "training": self.trainings}
        return Job(loss_curves.STEP, settings=labels, needs=needs, files=files)

    def _restorations(self) -> Iterator[Job]:
        config, models = self.config, self.sources.backbone()
        lora = next((method.lora for method in config.methods.values() if method.lora), None)
        for reference in filter(is_restored, self.tiles.rows):
            copies = [row for row in self.tiles.rows if row.design == reference.design and row is not reference]
            rows, adapter = [reference, *copies[:_COPIES_FOR_RESTORING]], self.adapters.runs(lora)[0] if lora else None
            settings = restore.Restoration(
                reference=reference.id,
                folder=f"restored/{slug(reference.id)}",
                prompt=caption_of(reference),
                seed=self.images.first_seed(reference.id),
                sampling=config.sampling,
                size=config.backbone.size,
                masks={row.id: self.sources.inventory.mask(row.mask) if row.mask else None for row in rows},
                lora=WeightsInUse(**adapter.in_use()) if adapter else None,
                models=identities(models),
            )
            sources = {
                "photos": {row.id: row.image for row in rows},
                "masks": {row.id: row.mask for row in rows if row.mask},
            }
            needs, prefixes = {"tiles": self.tiles.jobs_of(rows)}, (f"{settings.folder}/",)
            yield Job(
                restore.STEP, slug(reference.id), settings, needs, sources, models, adapter, prefixes=prefixes, load=100
            )


def needs_of(measured: list[Measurement]) -> dict[str, list[Job]]:
    return {"measures": [pair.measures for pair in measured], "features": [pair.features for pair in measured]}


def _first(lines: list[str], count: int) -> list[str]:
    more = [f"And {len(lines) - count} more; `azulejo check` lists them all."] if len(lines) > count else []
    return lines[:count] + more


def _figures(stems: Iterable[str]) -> list[str]:
    return [f"figures/{stem}.{kind}" for stem in stems for kind in ("pdf", "png")]
