from this_job import job, snakemake

from azulejo.steps import loss_curves

job.run(loss_curves.STEP, losses=snakemake.input.losses, validations=snakemake.input.validations)
