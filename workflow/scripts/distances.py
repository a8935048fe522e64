from this_job import job, snakemake

from azulejo.steps import distances

job.run(
    distances.STEP,
    real=snakemake.input,
    space=snakemake.input.space,
    measures=snakemake.input.measures,
    features=snakemake.input.features,
    metrics=snakemake.output.metrics,
)
