from this_job import job

from azulejo.steps import fetch

job.run(fetch.STEP)
