from this_job import job, snakemake

from azulejo.steps import import_images

job.run(import_images.STEP, tiles=snakemake.input.tiles, originals=job.sources["originals"])
