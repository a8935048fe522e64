from this_job import job

from azulejo.steps import align

# References have a rule of their own, with the same function and settings.
job.run(align.TILES, photos=job.sources["photos"])
