from this_job import job, snakemake

from azulejo.steps import controls

job.run(controls.STEP, tiles=snakemake.input.tiles, images=snakemake.input.images)
