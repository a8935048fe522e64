"""The whole study as jobs, from the config and the sheet alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from azulejo.collection.check import check
from azulejo.collection.inventory import Inventory
from azulejo.errors import InputError
from azulejo.files.paths import slug
from azulejo.study import guards
from azulejo.study.adapters import Adapters
from azulejo.study.config import Config
from azulejo.study.images import Images, first_seed
from azulejo.study.job import Job
from azulejo.study.sources import Sources, using
from azulejo.study.tiles import Tiles, caption_of

TASKS = ("img2img", "text2img")
_SHOWN_PROBLEMS = 30
_SMOKE_REFERENCES, _SMOKE_TILES = 4, 16


class Plan:
    def __init__(self, config: Config, inventory: Inventory, workflow_folder: Path) -> None:
        self.config = config
        self.sources = sources = Sources(config, inventory, workflow_folder)
        self.tiles = tiles = self._read_sheet()
        self.adapters = Adapters(config, tiles, sources)
        self.images = images = Images(config, tiles, sources, self.adapters)
        self.sets = [
            one for task in TASKS for one in images.sets(config.methods, tiles.references, task, config.variants(task))
        ]
        self.features = [*images.for_study(self.sets), *images.outside(), *images.controls(self.sets)]
        self.loras = self.adapters.described()
        guards.protect_inputs(config, tiles, sources, self.adapters)
        claim = guards.claim_results(config, sources)
        count, aligned = len(tiles.rows), {"tiles": tiles.jobs_of(tiles.rows)}
        self.ingest = Job("ingest", "sheet", {"rows": tiles.records(), "claim": claim}, load=count)
        self.collect = Job("collect", "tiles", {}, {"ingest": [self.ingest], **aligned}, load=count)
        leak_settings = {
            "distinct": config.distinct_designs,
            "roles": {row["id"]: (row["role"], row["design"]) for row in self.ingest.settings["rows"]},
        }
        self.leak_check = Job("leak_check", "tiles", leak_settings, aligned, load=count)
        layings = {"layings": {row.id: row.laying for row in tiles.rows}}
        self.tile_features = using(Job("tile_features", "tiles", layings, dict(aligned), load=count), sources.encoder())
        self.style_space = self._style_space()
        self.distances = self.scoring("distances", {}, self.features)
        shared = {"labels": self.labels, "methods": self.methods}
        self.aggregate = Job(
            "aggregate", "study", dict(shared), {**self.real, "metrics": [self.distances]}, load=self.distances.load
        )
        self.figures = Job("figures", "study", dict(shared), {"tables": [self.aggregate], **self.real})
        self.restorations = list(self._restorations())

    @property
    def real(self) -> dict[str, list[Job]]:
        """What a job needs in order to read the real tiles and their style space."""
        return {
            "collect": [self.collect],
            "tile features": [self.tile_features],
            "space": [self.style_space],
            "leaks": [self.leak_check],
        }

    @property
    def labels(self) -> dict[str, Any]:
        encoder = self.sources.encoder()["encoder"]
        return {
            "backbone": self.config.backbone.name,
            "encoder": encoder.path.name if encoder.path else encoder.identity,
        }

    @property
    def methods(self) -> list[dict[str, Any]]:
        """In the config's order, which is that of every figure."""
        return [
            {"name": name, **method.model_dump(mode="json"), "folder": bool(method.folder)}
            for name, method in self.config.methods.items()
        ]

    def scoring(self, rule: str, settings: dict[str, Any], features: list[Job]) -> Job:
        """A job that places images in the style space."""
        used = {
            job.settings["lora"]["name"]
            for table in features
            for job in table.needs["images"]
            if job.settings.get("lora")
        }
        trained_on = {
            name: lora["tiles"] for name, lora in self.adapters.described().items() if name in used and lora["tiles"]
        }
        settings = {"labels": self.labels, "methods": self.methods, "trained_on": trained_on, **settings}
        load = sum(job.load for job in features) + len(self.tiles.rows)
        return Job(rule, "study", settings, {**self.real, "features": features}, load=load)

    def report(self) -> Job:
        needs = {**self.real, "metrics": [self.distances], "tables": [self.aggregate], "figures": [self.figures]}
        needs["restorations"] = self.restorations
        needs["training"] = [
            adapter.job for name in self.loras for adapter in self.adapters.planned[name] if adapter.job
        ]
        return Job(
            "report",
            "index",
            {"labels": self.labels, "methods": self.methods, "loras": self.loras},
            needs,
            load=self.distances.load,
        )

    def smoke(self) -> Job:
        """The encoder is tried by the real job that embeds the tiles, so that it has that job's resources."""
        config, references = self.config, self.tiles.references[:_SMOKE_REFERENCES]
        methods = {name: method for name, method in config.methods.items() if not method.folder}
        hints = {
            entry.hint: self.sources.controlnet(entry.hint) for method in methods.values() for entry in method.control
        }
        adapters = {name: self.adapters.runs(name)[0] for method in methods.values() if (name := method.lora)}
        examples = {
            name: dict(list(adapter.job.settings["examples"].items())[:_SMOKE_TILES])
            for name, adapter in adapters.items()
            if adapter.job
        }
        settings = {
            **config.model_dump(mode="json", include={"training", "sampling", "compute", "cluster"}),
            "largest_batch": min(config.samples, config.seeds_per_job),
            "strengths": {task: variants[0][0] for task in TASKS if (variants := config.variants(task))},
            "references": {row.id: {"caption": caption_of(row), "laying": row.laying} for row in references},
            "examples": examples,
            "loras": {name: [adapter.identity, adapter.trigger, adapter.reading] for name, adapter in adapters.items()},
            "methods": [
                {
                    "name": name,
                    "lora": method.lora,
                    "scale": method.lora_scale,
                    "guides": {task: method.guides(task).model_dump(mode="json") for task in method.tasks},
                }
                for name, method in methods.items()
            ],
        }
        rows = [row for row in self.tiles.rows if row in references or any(row.id in own for own in examples.values())]
        needs = {"tiles": self.tiles.jobs_of(rows), "embedding": [self.tile_features]}
        context = {"pinned": {name: str(adapter.file) for name, adapter in adapters.items() if adapter.file}}
        load = 2 * (len(methods) + 1) * 5 * (config.sampling.steps + 4) + 40 * config.training.tiles_per_step
        return using(Job("try_models", "models", settings, needs, context, load), self.sources.backbone() | hints)

    def _read_sheet(self) -> Tiles:
        inventory = self.sources.inventory
        rows, problems = check(self.sources.locate("annotations", self.config.annotations), inventory)
        if fatal := [str(problem) for problem in problems if problem.fatal]:
            more = [f"and {len(fatal) - _SHOWN_PROBLEMS} more; `azulejo check` lists them all"] * (
                len(fatal) > _SHOWN_PROBLEMS
            )
            raise InputError("\n".join(fatal[:_SHOWN_PROBLEMS] + more))
        self.remarks = problems
        return Tiles(self.config, rows, inventory)

    def _style_space(self) -> Job:
        style = self.config.style
        pinned = self.sources.locate("style.space", style.space) if style.space else None
        if pinned:
            guards.check_pinned_space(pinned, self.config, self.sources)
        settings = {
            "encoder": self.labels["encoder"],
            "size": self.config.backbone.size,
            "weights": list(style.weights.model_dump().values()),
        }
        settings |= {"pinned": pinned and self.sources.inventory.hash(pinned)}
        needs = {"collect": [self.collect], "tile features": [self.tile_features]}
        return Job("style_space", "study", settings, needs, {"pinned": pinned and str(pinned)}, len(self.tiles.rows))

    def _restorations(self) -> Iterator[Job]:
        hashed = self.sources.inventory.hash
        for row in self.tiles.references:
            if row.mask is None:
                continue
            copies = [other for other in self.tiles.rows if other.design == row.design and other is not row][:8]
            rows = [row, *copies]
            settings = {
                "reference": row.id,
                "folder": f"restored/{slug(row.id)}",
                "prompt": caption_of(row),
                "seed": first_seed(row.id),
                "sampling": self.config.sampling.model_dump(mode="json"),
                "size": self.config.backbone.size,
                "masks": {one.id: one.mask and hashed(one.mask) for one in rows},
            }
            context = {"files": {one.id: (str(one.image), one.mask and str(one.mask)) for one in rows}}
            job = Job("restore", slug(row.id), settings, {"tiles": self.tiles.jobs_of(rows)}, context, 100)
            if lora := next((method.lora for method in self.config.methods.values() if method.lora), None):
                adapter = self.adapters.runs(lora)[0]
                adapter.lend_to(job)
                settings["lora"] = {"identity": adapter.identity, "trigger": adapter.trigger, **adapter.reading}
            yield using(job, self.sources.backbone())
