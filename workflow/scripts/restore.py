from this_job import job, snakemake

from azulejo.steps import restore

job.run(
    restore.run,
    settings=job.settings,
    tiles=snakemake.input.tiles,
    photos=job.sources["photos"],
    masks=job.sources["masks"],
    adapter=snakemake.input.adapter,
    models=job.models,
    results=job.results,
    stamp=job.origin,
    machine=job.machine,
)
