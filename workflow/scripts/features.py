from this_job import job, snakemake

from azulejo.steps import features

job.show_progress()
# The real tiles have a rule of their own, with the same function and settings.
job.run(
    features.OF_IMAGES,
    images=snakemake.input.get("images", []),
    tiles=snakemake.input.tiles,
    table=snakemake.output.table,
)
