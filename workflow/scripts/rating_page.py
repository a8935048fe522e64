from this_job import job, snakemake

from azulejo.steps import rating_page

job.run(
    rating_page.STEP,
    real=snakemake.input,
    metrics=snakemake.input.metrics,
    page=snakemake.output.page,
    key_sheet=snakemake.output.key,
)
