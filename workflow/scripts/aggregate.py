from this_job import job, snakemake

from azulejo.steps import aggregate

job.run(
    aggregate.STEP,
    real=snakemake.input,
    space=snakemake.input.space,
    metrics=snakemake.input.metrics,
    measures=snakemake.input.measures,
    features=snakemake.input.features,
    copies=snakemake.input.copies,
)
