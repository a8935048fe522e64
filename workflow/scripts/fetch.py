from this_job import job

from azulejo.steps import fetch

job.run(fetch.run, settings=job.settings, results=job.results)
