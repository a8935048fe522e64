from this_job import job, snakemake

from azulejo.steps import measures

job.run(
    measures.run,
    settings=job.settings,
    images=snakemake.input.get("images", []),
    tiles=snakemake.input.tiles,
    masks=job.sources["masks"],
    own=job.sources["own"],
    table=snakemake.output.table,
    results=job.results,
    code=job.code,
)
