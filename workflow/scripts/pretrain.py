from this_job import job, snakemake

from azulejo.steps import pretrain

job.show_progress()
job.run(
    pretrain.run,
    settings=job.settings,
    parts=snakemake.input.parts,
    models=job.models,
    results=job.results,
    code=job.code,
    machine=job.machine,
)
