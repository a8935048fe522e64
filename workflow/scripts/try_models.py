from this_job import job, snakemake

from azulejo.steps import try_models

job.show_progress()
job.run(
    try_models.STEP,
    tiles=snakemake.input.tiles,
    embedding=snakemake.input.embedding,
    pinned=job.sources["pinned"],
    networks=job.sources["networks"],
)
