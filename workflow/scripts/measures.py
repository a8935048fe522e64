from this_job import job, snakemake

from azulejo.steps import measures

# The real tiles have a rule of their own, with the same function and settings.
job.run(
    measures.OF_IMAGES,
    images=snakemake.input.get("images", []),
    tiles=snakemake.input.tiles,
    masks=job.sources["masks"],
    own=job.sources["own"],
    table=snakemake.output.table,
)
