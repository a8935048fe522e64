from this_job import job, snakemake

from azulejo.steps import train_network

job.show_progress()
job.run(
    train_network.run,
    settings=job.settings,
    tiles=snakemake.input.tiles,
    models=job.models,
    results=job.results,
    code=job.code,
    machine=job.machine,
)
