"""The jobs that make the controls' images."""

from itertools import product

from azulejo.steps.controls import STEP, Controls, mirrored_image, repeated_images, units_of
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.measuring import Maker
from azulejo.study.packing import Packer, Part
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles


def control_images(
    config: Config, tiles: Tiles, sources: Sources, packer: Packer, drawn: dict[str, dict[str, list[Job]]]
) -> list[Maker]:
    """`mirrored` works on the folders in `drawn`, which has them by reference, with their jobs."""
    kinds, rows = config.controls, {row.id: row for row in tiles.references}
    models = sources.backbone() if "autoencoded" in kinds else {}

    def build(job_name: str, references: list[str]) -> Job:
        makers = {folder: jobs for reference in references for folder, jobs in drawn[reference].items()}
        drawing = sorted({job for jobs in makers.values() for job in jobs}, key=lambda job: job.label)
        images = [image for job in drawing for image in job.files if image.rpartition("/")[0] in makers]
        files = [mirrored_image(image) for image in images if "mirrored" in kinds]
        for kind, reference in product((kind for kind in kinds if kind != "mirrored"), references):
            files += repeated_images(kind, reference)
        settings = Controls(
            kinds=kinds, folders={name: list(drawn[name]) for name in references}, models=identities(models)
        )
        needs = {"tiles": [tiles.separate_job(rows[name]) for name in references], "images": drawing}
        return Job(
            STEP, job_name, settings, needs, models=models, files=files, load=len(files) + repeated * len(references)
        )

    repeated = sum(units_of(kind, tiles.size) for kind in kinds)
    parts = [Part(name, name, len(folders) * config.samples + repeated) for name, folders in drawn.items() if kinds]
    return [Maker(job, [rows[name] for name in names]) for job, names in packer.pack(STEP, "study", parts, build)]
