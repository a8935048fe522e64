from this_job import job, snakemake

from azulejo.steps import ingest

job.run(ingest.STEP, annotations=snakemake.output.annotations)
