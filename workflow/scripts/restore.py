from this_job import job, snakemake

from azulejo.steps import restore

job.run(restore.STEP, tiles=snakemake.input.tiles, photos=job.sources["photos"], masks=job.sources["masks"])
