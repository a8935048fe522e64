from this_job import job, snakemake

from azulejo.steps import figures

job.run(
    figures.STEP,
    csci=snakemake.input.csci,
    style_gap=snakemake.input.style_gap,
    summary=snakemake.input.summary,
    real_values=snakemake.input.real_values,
    ranking=snakemake.input.ranking,
    space=snakemake.input.space,
)
