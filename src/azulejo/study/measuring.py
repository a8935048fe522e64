"""The two jobs that describe a set of pictures: its measures on a CPU, and its embeddings on a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from azulejo.collection.row import COLUMNS, Row
from azulejo.errors import InputError
from azulejo.steps.settings.scoring import Embedding, Measuring, OwnCode
from azulejo.study.code import code_digest
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.sources import Sources

# Besides the catalog's and the sheet's, the columns of the tables that a user's measure joins.
_TAKEN = """task method reference strength prompt template seed run lora joined valid group picture stamp note space
    backbone encoder caveats first_timestep steps_run shrunk_steps texture color semantic repetition nearest_tile
    log_csci side tags""".split()


@dataclass(frozen=True)
class Measurement:
    measures: Job
    features: Job


class Measurer:
    def __init__(self, config: Config, sources: Sources) -> None:
        self.sources, self.own = sources, config.measures
        named = {name: own.function.rpartition(":") for name, own in self.own.items()}
        self.files = {name: sources.locate(f"measures.{name}.function", file) for name, (file, *_) in named.items()}
        self.described = [self._describe(name, function) for name, (*_, function) in named.items()]
        self.code = {
            name: OwnCode(function=function, code=code_digest(self.files[name]))
            for name, (*_, function) in named.items()
        }

    def measurement(
        self,
        name: str,
        makers: list[Job],
        rows: list[Row],
        aligned: list[Job],
        count: float,
        joined: Sequence[str] = (),
    ) -> Measurement:
        """Of the images that `makers` make from the references in `rows` or, with no makers, of those tiles."""
        needs, prefix = (
            {"images": sorted(makers, key=lambda job: job.label), "tiles": aligned},
            "" if makers else "tile_",
        )
        masks, encoder = {row.id: row.mask for row in rows if row.mask and makers}, self.sources.encoder()
        settings = Measuring(
            layings={row.id: row.laying for row in rows},
            masks={reference: self.sources.inventory.hash(mask) for reference, mask in masks.items()},
            joined=list(joined),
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
