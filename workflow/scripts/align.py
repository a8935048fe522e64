from this_job import job

from azulejo.steps import align

job.run(
    align.run,
    settings=job.settings,
    photos=job.sources["photos"],
    models=job.models,
    results=job.results,
    code=job.code,
)
