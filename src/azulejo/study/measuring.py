"""The two jobs that describe a set of pictures: its measures on a CPU, and its embeddings on a GPU."""

from dataclasses import dataclass

from azulejo.collection.row import Row
from azulejo.steps.settings.scoring import Embedding, Measuring
from azulejo.study.job import Job, Model, identities


@dataclass(frozen=True)
class Measurement:
    measures: Job
    features: Job


def measurement(
    name: str, makers: list[Job], rows: list[Row], aligned: list[Job], encoder: dict[str, Model], count: float
) -> Measurement:
    """Of the images that `makers` make from the references in `rows` or, with no makers, of those tiles themselves."""
    needs, prefix = {"images": sorted(makers, key=lambda job: job.label), "tiles": aligned}, "" if makers else "tile_"
    layings = Measuring(layings={row.id: row.laying for row in rows})
    embedding = Embedding(models=identities(encoder))
    return Measurement(
        Job(f"{prefix}measures", name, layings, needs, outputs=[f"measures/{name}.parquet"], load=count),
        Job(
            f"{prefix}features",
            name,
            embedding,
            needs,
            models=encoder,
            outputs=[f"features/{name}.parquet"],
            load=count,
        ),
    )
