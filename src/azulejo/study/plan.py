"""The main study as jobs, from the config and the sheet alone."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from azulejo.collection.check import check
from azulejo.collection.inventory import Inventory
from azulejo.diffusion.settings import Task
from azulejo.errors import InputError
from azulejo.files.paths import slug
from azulejo.steps.settings.drawing import LoraInUse, Restoration
from azulejo.steps.settings.scoring import (
    CopyCheck,
    Illustrating,
    Labelling,
    Reporting,
    Scoring,
    SpaceFitting,
    Summarising,
)
from azulejo.steps.settings.sources import LeakCheck, Sheet
from azulejo.study import guards
from azulejo.study.adapters import Adapters
from azulejo.study.caveats import caveats
from azulejo.study.config import MAX_ON_A_PLATE, Config
from azulejo.study.images import Images, first_seed
from azulejo.study.job import Job, identities
from azulejo.study.measuring import Measurement
from azulejo.study.naming import method_labels, tile_labels
from azulejo.study.pins import Pins
from azulejo.study.pool import shortage
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles, caption_of, one_per_design

TASKS: tuple[Task, ...] = ("img2img", "text2img")
_DESCRIBED = {"sampling", "samples", "pool", "img2img", "text2img", "training_runs", "networks", "double_size_samples"}
_SHOWN_PROBLEMS = 30
_COPIES_FOR_RESTORING = 8


class Plan:
    def __init__(self, config: Config, inventory: Inventory, workflow_folder: Path, pins: dict[str, str]) -> None:
        self.config = config
        self.sources = sources = Sources(config, inventory, workflow_folder)
        sheet = sources.locate("annotations", config.annotations)
        self.tiles = tiles = self._read(sheet)
        guards.protect_inputs(config, tiles, sources)
        self.claim = guards.backbone_claim(config, sources)
        self.pins = Pins(Path(config.results), sources, pins)
        self.adapters = Adapters(config, tiles, sources, self.pins)
        self.images = images = Images(config, tiles, sources, self.adapters)
        sets = [
            one for task in TASKS for one in images.sets(config.methods, tiles.references, task, config.variants(task))
        ]
        joined = [one for task in TASKS for one in images.joined_sets(config.methods, task, config.variants(task))]
        contenders, measured = images.for_study(sets + joined + images.doubled_sets())
        self.caveats, self.shortage = caveats(tiles, sources), shortage(config, tiles)
        self.loras = self.adapters.described()
        self.summarising = self._summarising()
        count, aligned, rows = len(tiles.rows), tiles.jobs_of(tiles.rows), tiles.records()
        self.ingest = Job("ingest", "sheet", Sheet(rows=rows), sources={"sheet": sheet}, load=count)
        collect = Job("collect", "tiles", needs={"ingest": [self.ingest], "tiles": aligned}, load=count)
        sides = {row.id: (tiles.sides[row.design], row.design) for row in tiles.rows}
        split = LeakCheck(distinct=config.distinct_designs, sides=sides)
        real = images.measurer.of_tiles(tiles.rows, aligned)
        self.tile_features = real.features
        # What a job needs in order to read the real tiles and their style space.
        self.real = {"collect": [collect], "tile measures": [real.measures], "tile features": [real.features]}
        self.real |= {
            "space": [self._style_space()],
            "leaks": [Job("leak_check", "tiles", split, {"tiles": aligned}, load=count)],
        }
        load = sum(own.measures.load for own in measured) + count
        self.distances = Job("distances", "study", self.scoring(measured), self.needs_for_scoring(measured), load=load)
        self.copy_check = self._copy_check(contenders, load)
        scored = self.needs_for_scoring(measured) | {"metrics": [self.distances], "copies": [self.copy_check]}
        self.aggregate = Job("aggregate", "study", self.summarising, scored, load=load)
        own = _figure_files(["own_measures"] * bool(config.measures))
        self.figures = Job("figures", "study", self.summarising, {"tables": [self.aggregate]}, files=own, load=1)
        self.illustrating = Illustrating(**self.summarising.model_dump(), plates=self._plate_seeds())
        plates = _figure_files(dict.fromkeys(f"plate_{one.task}" for one in sets))
        self.plates = Job(
            "plates", "study", self.illustrating, {"tables": [collect, self.distances]}, files=plates, load=1
        )
        self.restorations = list(self._restorations())

    def scoring(self, measured: list[Measurement]) -> Scoring:
        """The settings of a job that places these images in the style space."""
        used = {job.adapter.name for own in measured for job in own.measures.needs["images"] if job.adapter}
        loras = self.adapters.described()
        trained_on = {name: lora["tiles"] for name, lora in loras.items() if name in used and lora["tiles"]}
        return Scoring(**self.summarising.model_dump(), trained_on=trained_on)

    def needs_for_scoring(self, measured: list[Measurement]) -> dict[str, list[Job]]:
        return self.real | {
            "measures": [own.measures for own in measured],
            "features": [own.features for own in measured],
        }

    def report(self, sections: list[Job]) -> Job:
        trainings = [one.training for name in self.loras for one in self.adapters.planned[name] if one.training]
        first_runs = {name: self.adapters.planned[name][0].training for name in self.loras}
        validations = {"validations": [self.adapters.validation(name, job) for name, job in first_runs.items() if job]}
        drawn = [f"{job.settings.folder}/loss.{kind}" for job in trainings for kind in ("pdf", "png")]
        labels = Labelling(labels={key: self.summarising.labels[key] for key in ("backbone", "caveats")})
        curves = Job("loss_curves", "study", labels, validations | {"training": trainings}, files=drawn, load=1)
        needs = self.real | validations | {"tables": [self.distances, self.aggregate, self.copy_check]}
        needs |= {"figures": [self.figures, self.plates, curves], "restorations": self.restorations}
        design = self.config.model_dump(mode="json", include=_DESCRIBED) | {"size": self.config.backbone.size}
        design["training"] = {
            name: job.settings.training.model_dump(mode="json") for name, job in first_runs.items() if job
        }
        limits = [*self.caveats.values(), *filter(None, [self.shortage])]
        return Job(
            "report",
            "index",
            Reporting(**self.illustrating.model_dump(), loras=self.loras, limits=limits, design=design),
            needs | {"sections": sections},
            prefixes=("report/tables/", "report/methods.", "report/references."),
            load=self.distances.load,
        )

    def _read(self, sheet: Path) -> Tiles:
        inventory = self.sources.inventory
        rows, problems = check(sheet, inventory)
        if fatal := [str(problem) for problem in problems if problem.fatal]:
            more = [f"and {len(fatal) - _SHOWN_PROBLEMS} more; `azulejo check` lists them all"] * (
                len(fatal) > _SHOWN_PROBLEMS
            )
            raise InputError("\n".join(fatal[:_SHOWN_PROBLEMS] + more))
        self.remarks = problems
        return Tiles(self.config, rows, self.sources)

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
        plates, marked = self.config.plates, [row.id for row in self.tiles.references]
        if unknown := {*plates.references, *plates.seeds} - set(marked):
            raise InputError(f"config: plates: '{min(unknown)}' is no marked reference")
        for name, seed in plates.seeds.items():
            if seed not in (seeds := range(first_seed(name), first_seed(name) + self.config.samples)):
                raise InputError(f"config: plates.seeds.{name}: its seeds run from {seeds[0]} to {seeds[-1]}")
        shown = plates.references or list(dict.fromkeys([*plates.seeds, *marked]))[:MAX_ON_A_PLATE]
        return {name: plates.seeds.get(name) for name in shown}

    def _copy_check(self, makers: list[Job], load: float) -> Job:
        tiles = self.tiles
        unseen = one_per_design([row for row in tiles.rows if tiles.sides[row.design] != "train"])
        return Job(
            "copy_check",
            "study",
            CopyCheck(
                training=[row.id for row in tiles.trainable],
                unseen=sorted({row.id for row in (*unseen, *tiles.references)}),
            ),
            {"images": makers, "tiles": tiles.jobs_of(tiles.rows)},
            load=load,
        )

    def _style_space(self) -> Job:
        style = self.config.style
        pinned = self.sources.locate("style.space", style.space) if style.space else None
        if pinned:
            guards.check_pinned_space(pinned, self.config, self.sources)
        settings = SpaceFitting(
            encoder=self.summarising.labels["encoder"],
            size=self.config.backbone.size,
            weights=list(style.weights.model_dump().values()),
            pinned=self.sources.inventory.hash(pinned) if pinned else None,
        )
        return Job(
            "style_space",
            "study",
            settings,
            dict(self.real),
            {"pinned": pinned} if pinned else {},
            load=len(self.tiles.rows),
        )

    def _restorations(self) -> Iterator[Job]:
        config, hashed, models = self.config, self.sources.inventory.mask, self.sources.backbone()
        lora = next((method.lora for method in config.methods.values() if method.lora), None)
        for row in (row for row in self.tiles.references if row.mask):
            copies = [other for other in self.tiles.rows if other.design == row.design and other is not row]
            rows, adapter = [row, *copies[:_COPIES_FOR_RESTORING]], self.adapters.runs(lora)[0] if lora else None
            settings = Restoration(
                reference=row.id,
                folder=f"restored/{slug(row.id)}",
                prompt=caption_of(row),
                seed=first_seed(row.id),
                sampling=config.sampling,
                size=config.backbone.size,
                masks={one.id: hashed(one.mask) if one.mask else None for one in rows},
                lora=LoraInUse(**adapter.in_use()) if adapter else None,
                models=identities(models),
            )
            yield Job(
                "restore",
                slug(row.id),
                settings,
                {"tiles": self.tiles.jobs_of(rows)},
                {
                    "photos": {one.id: one.image for one in rows},
                    "masks": {one.id: one.mask for one in rows if one.mask},
                },
                models,
                adapter,
                prefixes=(f"{settings.folder}/",),
                load=100,
            )


def _figure_files(stems: Iterable[str]) -> list[str]:
    return [f"figures/{stem}.{kind}" for stem in stems for kind in ("pdf", "png")]
