from this_job import job, snakemake

from azulejo.steps import experiment

job.run(
    experiment.STEP,
    module=job.sources["module"],
    sources=job.sources["sources"],
    real=snakemake.input,
    space=snakemake.input.space,
    measures=snakemake.input.measures,
    features=snakemake.input.features,
)
