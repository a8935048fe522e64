from this_job import job, snakemake

from azulejo.steps import aggregate

job.run(
    aggregate.run,
    settings=job.settings,
    real=snakemake.input,
    space=snakemake.input.space,
    metrics=snakemake.input.metrics,
    folder=job.results,
)
