from this_job import job, snakemake

from azulejo.steps import loss_curves

job.run(
    loss_curves.run,
    settings=job.settings,
    losses=snakemake.input.losses,
    validations=snakemake.input.validations,
    results=job.results,
)
