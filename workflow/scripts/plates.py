from this_job import job, snakemake

from azulejo.steps import plates

job.run(
    plates.run,
    settings=job.settings,
    tiles=snakemake.input.tiles,
    metrics=snakemake.input.metrics,
    space=snakemake.input.space,
    results=job.results,
)
