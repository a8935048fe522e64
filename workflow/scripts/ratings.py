from this_job import job, snakemake

from azulejo.steps import ratings

job.run(
    ratings.run,
    settings=job.settings,
    responses=job.sources["responses"],
    real=snakemake.input,
    space=snakemake.input.space,
    page=snakemake.input.page,
    models=job.models,
    results=job.results,
    machine=job.machine,
)
