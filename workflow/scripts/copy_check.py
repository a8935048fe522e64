from this_job import job, snakemake

from azulejo.steps import copy_check

job.run(copy_check.STEP, images=snakemake.input.images, tiles=snakemake.input.tiles, copies=snakemake.output.copies)
