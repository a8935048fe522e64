from this_job import job, snakemake

from azulejo.steps import validate_lora

job.run(
    validate_lora.run,
    settings=job.settings,
    training=snakemake.input.training[0],
    tiles=snakemake.input.tiles,
    models=job.models,
    results=job.results,
    code=job.code,
    machine=job.machine,
)
