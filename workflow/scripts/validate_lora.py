from this_job import job, snakemake

from azulejo.steps import validate_lora

job.run(validate_lora.STEP, training=snakemake.input.training[0], tiles=snakemake.input.tiles)
