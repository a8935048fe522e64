from this_job import job, snakemake

from azulejo.steps import generate

job.show_progress()
job.run(
    generate.run,
    settings=job.settings,
    tiles=snakemake.input.tiles,
    adapter=snakemake.input.adapter,
    models=job.models,
    results=job.results,
    code=job.code,
    machine=job.machine,
)
