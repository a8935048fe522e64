from this_job import job, snakemake

from azulejo.steps import report

job.run(
    report.run,
    settings=job.settings,
    tables=snakemake.input.tables,
    space=snakemake.input.space,
    validations=snakemake.input.validations,
    leaks=snakemake.input.leaks[0],
    restorations=snakemake.input.restorations,
    sections=snakemake.input.sections,
    results=job.results,
)
