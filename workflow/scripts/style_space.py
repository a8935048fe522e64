from this_job import job, snakemake

from azulejo.steps import style_space

job.run(
    style_space.STEP,
    real=snakemake.input,
    embedding=snakemake.input.embedding,
    pinned=job.sources.get("pinned"),
    space=snakemake.output.space,
)
