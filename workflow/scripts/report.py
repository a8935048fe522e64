from this_job import job, snakemake

from azulejo.steps import report

job.run(
    report.STEP,
    tables=snakemake.input.tables,
    space=snakemake.input.space,
    validations=snakemake.input.validations,
    leaks=snakemake.input.leak_check,
    restorations=snakemake.input.restorations,
    sections=snakemake.input.sections,
)
