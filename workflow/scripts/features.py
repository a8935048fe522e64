from this_job import job, snakemake

from azulejo.steps import features

job.show_progress()
job.run(
    features.run,
    settings=job.settings,
    images=snakemake.input.get("images", []),
    tiles=snakemake.input.tiles,
    models=job.models,
    table=snakemake.output.table,
    results=job.results,
    code=job.code,
    machine=job.machine,
)
