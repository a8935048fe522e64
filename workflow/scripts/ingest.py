from this_job import job, snakemake

from azulejo.steps import ingest

job.run(ingest.run, settings=job.settings, annotations=snakemake.output.annotations)
