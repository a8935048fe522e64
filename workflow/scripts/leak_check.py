from this_job import job, snakemake

from azulejo.steps import leak_check

job.run(leak_check.run, settings=job.settings, tiles=snakemake.input.tiles, results=job.results)
