from this_job import job, snakemake

from azulejo.steps import controls

job.run(
    controls.run,
    settings=job.settings,
    tiles=snakemake.input.tiles,
    images=snakemake.input.images,
    models=job.models,
    results=job.results,
)
