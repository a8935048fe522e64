from this_job import job, snakemake

from azulejo.steps import collect

job.run(
    collect.run,
    annotations=snakemake.input.annotations,
    tiles=snakemake.input.tiles,
    collection=snakemake.output.collection,
)
