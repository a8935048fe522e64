"""The two jobs that describe a set of pictures: its measures on a CPU, and its embeddings on a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from azulejo.collection.row import COLUMNS, Row
from azulejo.errors import InputError
from azulejo.steps import features, measures
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.packing import Packer, Part
from azulejo.study.sources import Sources
from azulejo.versions.code import code_digest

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
        self.files, self.code, self.described = {}, {}, []
        for name, measure in config.measures.items():
            file, _, function = measure.function.rpartition(":")
            self.files[name] = sources.locate(f"measures.{name}.function", file)
            self.described.append(self._describe(name, function))
            self.code[name] = measures.OwnCode(function=function, code=code_digest(self.files[name]))

    def of_images(self, folder: str, makers: list[Maker]) -> dict[Job, Measurement]:
        """By the job that makes them. Makers share measurements, to save loads of the encoder."""

        def shared(name: str, sharing: list[Maker]) -> Measurement:
            jobs, rows = [maker.job for maker in sharing], [row for maker in sharing for row in maker.references]
            aligned = sorted({need for job in jobs for need in job.needs["tiles"]}, key=lambda job: job.label)
            joined = sorted({folder for maker in sharing for folder in maker.joined})
            return self._measurement(name, jobs, rows, aligned, sum(maker.images for maker in sharing), joined)

        parts = [Part(maker.job.label, maker, maker.images) for maker in makers]
        measured: dict[Job, Measurement] = {}
        for job, sharing in self.packer.pack(features.OF_IMAGES, folder, parts, lambda *share: shared(*share).features):
            measurement = shared(job.name, sharing)
            measurement.measures.parts = measurement.features.parts = job.parts
            measured |= {maker.job: measurement for maker in sharing}
        return measured

    def of_tiles(self, rows: list[Row], aligned: list[Job]) -> Measurement:
        return self._measurement("tiles", [], rows, aligned, len(rows), [])

    def _measurement(
        self, name: str, makers: list[Job], rows: list[Row], aligned: list[Job], count: float, joined: list[str]
    ) -> Measurement:
        needs, encoder = {"images": makers, "tiles": aligned}, self.sources.encoder()
        masks = {row.id: row.mask for row in rows if row.mask and makers}
        settings = measures.Measuring(
            layings={row.id: row.laying for row in rows},
            masks={reference: self.sources.inventory.hash(mask) for reference, mask in masks.items()},
            joined=joined,
            own=self.code,
        )
        files, embedding = {"masks": masks, "own": self.files}, features.Embedding(models=identities(encoder))
        steps = (measures.OF_IMAGES, features.OF_IMAGES) if makers else (measures.OF_TILES, features.OF_TILES)
        return Measurement(
            Job(steps[0], name, settings, needs, files, outputs=[f"measures/{name}.parquet"], load=count),
            Job(steps[1], name, embedding, needs, models=encoder, outputs=[f"features/{name}.parquet"], load=count),
        )

    def _describe(self, name: str, function: str) -> dict[str, Any]:
        # The catalog brings in scikit-image, which a plan with no measure of the user's is spared.
        from azulejo.metrics.catalog import MEASURES
        from azulejo.metrics.own import OwnFunction

        if name in (*MEASURES, *COLUMNS, *_TAKEN) or name.startswith(("sym_", "cluster_", "intra_")):
            raise InputError(f"config: measures.{name}: the tables have such a column already; choose another name")
        needs_reference = OwnFunction.load(name, self.files[name], function).needs_reference
        return {"name": name, "needs_reference": needs_reference, **self.own[name].model_dump(exclude={"function"})}
