"""The two jobs that describe a set of pictures: its measures on a CPU, and its embeddings on a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from azulejo.collection.row import COLUMNS, Row
from azulejo.errors import InputError
from azulejo.steps.settings.scoring import Embedding, Measuring, OwnCode
from azulejo.study.code import code_digest
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.packing import Packer, Part
from azulejo.study.sources import Sources
from azulejo.study.timings import rough_rate

# Besides the catalog's and the sheet's, the columns of the tables that a user's measure joins.
_TAKEN = """task method reference strength prompt template seed run lora joined doubled valid group picture stamp note
    space backbone encoder caveats first_timestep steps_run shrunk_steps texture color semantic repetition nearest_tile
    log_csci side tags""".split()


@dataclass(frozen=True)
class Measurement:
    measures: Job
    features: Job


@dataclass(frozen=True)
class Maker:
    """A job that makes images, with their references, and those of their folders that only join the pool."""

    job: Job
    references: list[Row]
    joined: Sequence[str] = ()

    @property
    def images(self) -> float:
        return len(self.job.files) or self.job.load


class Measurer:
    def __init__(self, config: Config, sources: Sources, packer: Packer) -> None:
        self.sources, self.own, self.packer = sources, config.measures, packer
        self.seconds_per_image = rough_rate("features", config.compute.seconds_per_step)
        named = {name: own.function.rpartition(":") for name, own in self.own.items()}
        self.files = {name: sources.locate(f"measures.{name}.function", file) for name, (file, *_) in named.items()}
        self.described = [self._describe(name, function) for name, (*_, function) in named.items()]
        self.code = {
            name: OwnCode(function=function, code=code_digest(self.files[name]))
            for name, (*_, function) in named.items()
        }

    def of_images(self, folder: str, makers: list[Maker]) -> dict[Job, Measurement]:
        """By the job that makes them. Makers share measurements, to save loads of the encoder."""

        @cache
        def shared(name: str, *own: Job) -> Measurement:
            rows = [row for job in own for row in by_job[job].references]
            aligned = sorted({need for job in own for need in job.needs["tiles"]}, key=lambda job: job.label)
            joined = sorted({folder for job in own for folder in by_job[job].joined})
            return self._measurement(name, list(own), rows, aligned, sum(by_job[job].images for job in own), joined)

        by_job = {maker.job: maker for maker in makers}
        parts = [Part(maker.job.label, maker.job, maker.images * self.seconds_per_image) for maker in makers]
        packed = self.packer.pack("features", folder, parts, lambda name, own: shared(name, *own).features)
        measured = {job: shared(features.name, *own) for features, own in packed for job in own}
        for own in measured.values():
            own.measures.parts = own.features.parts
        return measured

    def of_tiles(self, rows: list[Row], aligned: list[Job]) -> Measurement:
        return self._measurement("tiles", [], rows, aligned, len(rows), [])

    def _measurement(
        self, name: str, makers: list[Job], rows: list[Row], aligned: list[Job], count: float, joined: list[str]
    ) -> Measurement:
        needs, prefix = {"images": makers, "tiles": aligned}, "" if makers else "tile_"
        masks, encoder = {row.id: row.mask for row in rows if row.mask and makers}, self.sources.encoder()
        settings = Measuring(
            layings={row.id: row.laying for row in rows},
            masks={reference: self.sources.inventory.hash(mask) for reference, mask in masks.items()},
            joined=joined,
            own=self.code,
        )
        files: dict[str, Any] = {"masks": masks, "own": self.files}
        return Measurement(
            Job(f"{prefix}measures", name, settings, needs, files, outputs=[f"measures/{name}.parquet"], load=count),
            Job(
                f"{prefix}features",
                name,
                Embedding(models=identities(encoder)),
                needs,
                models=encoder,
                outputs=[f"features/{name}.parquet"],
                load=count,
            ),
        )

    def _describe(self, name: str, function: str) -> dict[str, Any]:
        # The catalog brings in scikit-image, which a plan with no measure of the user's is spared.
        from azulejo.metrics.catalog import MEASURES
        from azulejo.metrics.own import OwnFunction

        if name in (*MEASURES, *COLUMNS, *_TAKEN) or name.startswith(("sym_", "cluster_", "intra_")):
            raise InputError(f"config: measures.{name}: the tables have such a column already; choose another name")
        needs_reference = OwnFunction.load(name, self.files[name], function).needs_reference
        return {"name": name, "needs_reference": needs_reference, **self.own[name].model_dump(exclude={"function"})}
