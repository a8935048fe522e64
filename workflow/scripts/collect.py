from this_job import job, snakemake

from azulejo.steps import collect

job.run(
    collect.STEP,
    annotations=snakemake.input.annotations,
    tiles=snakemake.input.tiles,
    collection=snakemake.output.collection,
)
