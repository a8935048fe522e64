from this_job import job, snakemake

from azulejo.steps import generate

job.show_progress()
job.run(generate.STEP, tiles=snakemake.input.tiles)
