from this_job import job, snakemake

from azulejo.steps import train_lora

job.show_progress()
job.run(train_lora.STEP, tiles=snakemake.input.tiles)
