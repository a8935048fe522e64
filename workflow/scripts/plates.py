from this_job import job, snakemake

from azulejo.steps import plates

job.run(plates.STEP, tiles=snakemake.input.tiles, metrics=snakemake.input.metrics, space=snakemake.input.space)
