"""The jobs that make the controls' images."""

from itertools import product

from azulejo.steps.settings.drawing import Controls, mirrored_image, repeated_images
from azulejo.study.config import Config
from azulejo.study.job import Job, identities
from azulejo.study.measuring import Maker
from azulejo.study.packing import Packer, Part
from azulejo.study.sources import Sources
from azulejo.study.tiles import Tiles
from azulejo.study.timings import rough_rate


def control_images(
    config: Config, tiles: Tiles, sources: Sources, packer: Packer, drawn: dict[str, dict[str, list[Job]]]
) -> list[Maker]:
    """`mirrored` works on the folders in `drawn`, which has them by reference, with their jobs."""
    kinds, rows = config.controls, {row.id: row for row in tiles.references}
    models = sources.backbone() if "autoencoded" in kinds else {}

    def build(name: str, references: list[str]) -> Job:
        makers = {folder: jobs for reference in references for folder, jobs in drawn[reference].items()}
        drawing = sorted({job for jobs in makers.values() for job in jobs}, key=lambda job: job.label)
        images = [image for job in drawing for image in job.files if image.rpartition("/")[0] in makers]
        files = [mirrored_image(image) for image in images if "mirrored" in kinds]
        for kind, reference in product((kind for kind in kinds if kind != "mirrored"), references):
            files += repeated_images(kind, reference)
        settings = Controls(
            kinds=kinds, folders={one: list(drawn[one]) for one in references}, models=identities(models)
        )
        needs = {"tiles": [tiles.own_job(rows[one]) for one in references], "images": drawing}
        return Job("controls", name, settings, needs, models=models, files=files, load=len(files))

    per_folder = config.samples * rough_rate("controls", config.compute.seconds_per_step)
    parts = [Part(reference, reference, len(folders) * per_folder) for reference, folders in drawn.items() if kinds]
    return [Maker(job, [rows[one] for one in own]) for job, own in packer.pack("controls", "study", parts, build)]
