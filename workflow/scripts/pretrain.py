from this_job import job, snakemake

from azulejo.steps import pretrain

job.show_progress()
job.run(pretrain.STEP, parts=snakemake.input.parts)
