from this_job import job, snakemake

from azulejo.steps import leak_check

job.run(leak_check.STEP, tiles=snakemake.input.tiles)
