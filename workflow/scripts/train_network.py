from this_job import job, snakemake

from azulejo.steps import train_network

job.show_progress()
job.run(train_network.STEP, tiles=snakemake.input.tiles)
