from this_job import job, snakemake

from azulejo.steps import ratings

job.run(
    ratings.STEP,
    responses=job.sources["responses"],
    real=snakemake.input,
    space=snakemake.input.space,
    page=snakemake.input.page,
)
